import pytest


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("trap - INT; trap '' HUP; trap -p EXIT INT", "proved"),
        ("trap 'echo done; cd /' EXIT", "confined"),
        ("tell() { echo $?; }; trap tell EXIT ERR INT", "confined"),
        ("trap '(cd /; ls)' TERM", "confined"),
        ("trap 'rm x' EXIT", "ask"),
        ("trap -- 'ls >x' 0", "ask"),
        ("trap 'cat .env' EXIT", "ask"),
        ('trap "$(cat README.md)" EXIT', "ask"),
        ("trap $(cat README.md)", "ask"),
        ("trap ls $(echo DEBUG)", "ask"),
        ("trap ls debug", "ask"),
        ("x=status; trap 'git $x' EXIT; x=push", "ask"),
        ("x=status; trap 'x=status' ERR; x=log; false", "ask"),
        ("trap 'cd /' ERR", "ask"),
        ("trap 'cd .' ERR; trap 'sudo ls' EXIT", "deny"),
    ],
)
def test_the_text_of_a_trap_is_judged_for_any_later_state(outcome, line, expected):
    assert outcome(line) == expected


def test_a_note_says_that_a_trap_on_exit_costs_the_state(place):
    shell = place.shell()
    assert not shell.check("trap 'echo a' EXIT").notes
    shell.track()
    assert not shell.check("trap 'echo a' INT").notes
    assert "not kept" in shell.check("trap 'echo a' EXIT").notes[0].message
