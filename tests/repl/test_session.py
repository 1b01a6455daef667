"""What lasts from line to line, and the prompt's own commands."""

import shutil
import signal

import pytest

from tests.review.desk import Desk


def test_the_folder_lasts(prompt, place):
    assert prompt.run("cd src && ls") == ["app.py"]
    assert prompt.current.startswith("~/project/src ")
    assert prompt.run("cd - >/dev/null; ls notes.txt") == ["notes.txt"]
    assert prompt.run("pushd src") == ["~/project/src ~/project"]
    assert prompt.run("popd") == ["~/project"]
    prompt.run("cd")
    assert prompt.current.startswith("~ ")


def test_variables_exports_and_the_status_last(prompt):
    prompt.run("name='a b'; list=(x y); export TZ=Asia/Tokyo; false")
    assert prompt.run('echo $? "$name" ${list[1]}; date -d @0 +%H') == ["1 a b y", "09"]
    assert prompt.run("printenv name") == []
    prompt.run("unset name")
    assert prompt.run('echo "[$name]"') == ["[]"]
    prompt.run("export PATH=.")
    assert prompt.run("echo $?") == ["126"]


def test_a_kept_variable_is_judged_when_it_is_used(prompt):
    prompt.run("file=.env")
    assert "refused" in prompt.run("cat $file")[0]
    assert "hunter2" not in prompt.text


def test_aliases_are_expanded_before_judging(prompt, place):
    prompt.run("alias first='head -1' cat=rm")
    assert prompt.run("first notes.txt; echo first") == ["alpha", "first"]
    assert "`rm`" in prompt.run("cat notes.txt")[0]
    assert prompt.run("\\cat notes.txt") == ["alpha", "beta"]
    assert prompt.run("unalias cat; alias") == ["alias first='head -1'"]
    assert prompt.run("unalias cat") == ["rosh: cat: no such alias"]


def test_nothing_of_a_refused_line_is_done(prompt):
    prompt.run("alias x=ls; rm notes.txt; exit")
    assert prompt.run("alias") == []


def test_help_lists_what_may_run(start):
    listed = " ".join(start("--policy", "strict", rows=60).run("help")).split()
    assert {"cat", "git", "why"} <= set(listed)
    assert not {"sort", "sed", "rm"} & set(listed)


def test_help_describes_a_command(start):
    prompt = start(rows=80)
    allowed, _, refused = "\n".join(prompt.run("help sort")).partition("Refused:")
    assert "--reverse" in allowed
    assert "--output" in refused
    assert "--output" not in allowed
    rows = prompt.run("help rm")
    assert rows[1].startswith("refused: ") and rows[-1].startswith("allowed: rm --help")


def test_why_explains_the_last_refusal(prompt):
    assert prompt.run("why") == ["Nothing has been refused yet."]
    prompt.run("sort -o out notes.txt")
    prompt.run("pwd")
    text = "\n".join(prompt.run("why"))
    for part in ("`sort -o`", "^^", "decided by: ", "--ask"):
        assert part in text


def test_the_prompts_commands_can_feed_a_pipe(prompt):
    prompt.run("echo needle")
    prompt.run("pwd")
    assert prompt.run("history | grep 'need[l]e'") == ["    1  echo needle"]
    assert prompt.run("history 1") == ["    4  history 1"]
    assert prompt.run("help | grep -c '^  sort '") == ["1"]


@pytest.mark.parametrize("line", ["echo $(history)", "history > saved", "pwd; why; pwd"])
def test_a_command_of_the_prompt_in_the_wrong_place_says_so(prompt, line):
    assert "is the prompt's own" in prompt.run(line)[0]
    assert prompt.current.endswith("[2] $")


def test_clear_empties_the_screen(prompt):
    prompt.run("cat notes.txt")
    prompt.press("clear; echo fresh\r")
    assert prompt.text == "fresh\n~/project readonly $"


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ("exit\r", 0),
        ("false\r\x04", 1),
        ("exit 259\r", 3),
        ("false; exit $?\r", 1),
        ("cd src && exit 4\r", 4),
        ("cd missing && exit 4\rexit 5\r", 5),
        ("(exit 6)\rexit x\rexit 7\r", 7),
        ("cd missing || exit 8; pwd\r", 8),
        ("if true; then exit 9; fi\r", 9),
    ],
)
def test_leaving_gives_a_status(start, keys, status):
    prompt = start()
    prompt.send(keys)
    assert prompt.wait_for_exit() == status


def test_exit_works_under_a_policy_that_lacks_it(start):
    prompt = start("--policy", "strict")
    prompt.enter("pwd && exit 3")
    assert prompt.wait_for_exit() == 3


def test_sigterm_ends_the_prompt_quietly(prompt):
    prompt.child.kill(signal.SIGTERM)
    assert prompt.wait_for_exit() == 143
    assert "Traceback" not in prompt.text


def test_an_edit_of_the_policy_applies_to_the_next_line(prompt, place):
    policy = place.write(place.config / "policy.toml", '[rules]\n"wc *" = "deny"\n')
    assert "refused" in prompt.run("wc -l notes.txt")[0]
    policy.write_text("[rules")
    assert "nothing was run" in prompt.run("cat notes.txt")[0]
    assert "alpha" not in prompt.rows
    policy.unlink()
    assert prompt.run("wc -l notes.txt") == ["2 notes.txt"]


def test_a_deleted_folder_is_left_and_the_line_is_not_run_elsewhere(prompt, place):
    prompt.run("cd src")
    shutil.rmtree(place.project / "src")
    assert "the folder is gone" in prompt.run("ls")[0]
    assert prompt.run("ls") == ["notes.txt"]


def test_what_lasts_for_one_line_only_is_pointed_out(prompt):
    assert "only for its own line" in prompt.run("f() { pwd; }")[0]
    assert "only for its own line" in prompt.run("set -o pipefail")[0]
    assert prompt.run("f() { echo in; }; f") == ["in"]


def test_ask_puts_the_line_to_the_person_at_the_prompt(start, place):
    prompt = start("--ask")
    prompt.send("touch made")
    prompt.wait_for("needs approval: ")
    prompt.send("\r")
    prompt.wait_for("y once")
    prompt.press("y")
    assert (place.project / "made").exists()


def test_promptrc_sets_aliases_and_runs_nothing(start, place):
    rows = ["\ufeff# mine", "alias top1='head -1'", "echo $((6 * 7))", "set -o vi", ""]
    place.write(place.config / "promptrc", "\r\n".join(rows))
    prompt = start(columns=200)
    assert "promptrc:3: only `alias" in prompt.text
    assert "42" not in prompt.rows
    assert prompt.run("notes.txt\x1bItop1 ") == ["alpha"]


def test_a_refusal_at_the_prompt_speaks_to_the_person(prompt):
    assert prompt.run("rm notes.txt")[-1].startswith("  policy: readonly (`why` says")


def test_a_slip_or_a_habit_gets_a_pointer(prompt):
    for line, words in {
        "ls | gerp x": "did you mean `grep`?",
        "caat notes.txt": "did you mean `cat`?",
        "histroy": "did you mean `history`?",
        "ll": "alias ll='ls -l'",
        "quit": "`exit`",
        "!ls": "only `!!` and `!$`",
        "mkdri x": "  policy: ",  # mkdir would be refused too
    }.items():
        assert words in prompt.run(line)[-1]


def test_help_has_help(start):
    assert "The prompt's own commands:" in start("--policy", "strict", rows=60).run("help --help")


def test_a_line_that_waits_for_the_console_says_so(prompt, place):
    with Desk(place) as desk:
        prompt.send("touch made")
        prompt.wait_for("needs approval: ")
        prompt.send("\r")
        prompt.wait_for("asking at `roshctl approve`")
        desk.wait_for_question("touch made")
        prompt.press("\x03")
        desk.wait_for("its caller stopped waiting")
    assert not (place.project / "made").exists()


def test_a_question_shows_the_variables_of_earlier_lines(start):
    prompt = start("--ask")
    prompt.run("f=notes.txt")
    prompt.enter("rm $f")
    prompt.wait_for("y once")
    assert "with f=notes.txt" in prompt.rows
    prompt.press("n")
    assert prompt.run("why")[-3:] == [
        "Under the policy readonly, this runs only if you approve it.",
        "To permit it for good, run outside rosh:",
        "  roshctl policy use draft",
    ]


def test_an_approved_export_that_cannot_last_is_pointed_out(start):
    prompt = start("--ask")
    prompt.enter("export FOO=1")
    prompt.wait_for("y once")
    prompt.press("y")
    assert "rosh: FOO held only for that line" in prompt.text
    assert prompt.run("echo [$FOO]") == ["[]"]
