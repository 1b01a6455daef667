"""A `deny` holds wherever in a line it stands, since a person can approve any `ask`."""

import pytest

POLICY = """
extends = "readonly"
[rules]
"git push *" = "deny"
[paths]
"~/private/*" = "deny"
"""
UNREADABLE = "declare a={1,2}"


@pytest.fixture
def verdict(place):
    place.write(place.home / "private/diary")
    shell = place.shell(str(place.write("policy.toml", POLICY)))
    return lambda line: shell.check(line).verdict


@pytest.mark.parametrize(
    "denied",
    [
        "git push",
        "git -C . push origin",
        "/usr/bin/git 'pu'sh",
        "if true; then git push; fi",
        "echo $(git push)",
        "bash -c 'git push'",
        "sudo ls",
        "cat ~/private/diary",
        "wc < $HOME/private/diary",
        "cd ~ && cat private/diary",
    ],
)
@pytest.mark.parametrize(
    "shape", ["{0}; {1}", "{1}\n{0}", 'eval "{0}; {1}"', "{0}; echo $x{{a,b}}"]
)
def test_a_denial_survives_text_that_rosh_cannot_read(verdict, denied, shape):
    assert verdict(shape.format(denied, UNREADABLE)) == "deny"


@pytest.mark.parametrize(
    "denied",
    [
        'git -C "my dir" push',
        'git -C "$(pwd)" push',
        'git -C "${PWD}" push',
        "git 2>/dev/null push",
        "git {push,origin}",
        r"git $'\x70ush'",
        "action=push; git $action",
        "cat ~/priv*/diary",
        "cat ~/{private,public}/diary",
    ],
)
@pytest.mark.parametrize("shape", ["{0}; {1}", "{1}\n{0}; {1}", "{0}; echo $x{{a,b}}"])
def test_the_readable_rest_of_such_a_text_is_expanded_as_usual(verdict, denied, shape):
    assert verdict(shape.format(denied, UNREADABLE)) == "deny"


@pytest.mark.parametrize("denied", ['git -C "my dir" push', "git -C my\\ dir push"])
@pytest.mark.parametrize(
    "shape",
    [
        "coproc X {{ ls; }}; {0}",
        "coproc X {{ {0}; }}",
        "echo ${{ {0}; }}",
        f"{UNREADABLE}; ".replace("{1,2}", "{{1,2}}") * 20 + "{0}",
    ],
)
def test_quotes_keep_a_word_whole_inside_and_beside_an_unreadable_piece(verdict, denied, shape):
    assert verdict(shape.format(denied)) == "deny"


@pytest.mark.parametrize(
    "line", ["coproc X { ls; }; git {push,origin}", "bash -c 'git {push,origin}\n)'"]
)
def test_a_syntax_error_does_not_hide_the_readable_rest(verdict, line):
    assert verdict(line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "setsid git push",
        "setsid git -C 'my dir' push",
        'frobnicate git -C "$(pwd)" push',
        "flock lock sudo ls",
        "trap 'git push' EXIT",
        "trap 'git -C \"my dir\" push' EXIT",
        "timeout --unlisted 1 5 git push",
        "frobnicate -q git push",
        "$runner git push",
        'eval "git push $remote"',
        "if [ -e a ]; then git() { :; }; fi; git push",
        "cp ~/private/diary .",
        "frobnicate --file=../home/private/diary",
        "echo more >> ~/private/diary",
    ],
)
def test_a_denial_survives_in_a_command_that_is_refused_anyway(verdict, line):
    assert verdict(line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        UNREADABLE,
        f"git log; rm a; {UNREADABLE}",
        "setsid git log",
        "frobnicate sudo",
        "rm sudo",
        "git commit -m 'git push is mended'",
        "find . -name sudo -exec rm {} +",
        "cp .env copy",
    ],
)
def test_what_holds_no_denial_can_still_be_approved(verdict, line):
    assert verdict(line) == "ask"
