"""argparse accepts the start of an option, so a new option can break a script that uses one."""

import pytest

from rosh.ctl import build_parser

SETUP = "--w --u --i --p=dev"
# The shortest spelling of each option that scripts may rely on.
SHORTEST = {
    "check LINE": "--p=dev --j",
    "check": "--b",
    "explain LINE": "--l=en --j --p=dev --o",
    "policy show": "--p=dev",
    "policy allow x": "--p --r=why",
    "policy ask x": "--p --r=why",
    "policy deny x": "--p --r=why",
    "policy test": "--c=ls --p=dev",
    "log": "--v=ask --r --a --us=me --fold=. --g=x --si=2h --un=2h --l=1 --foll --su --p=dev --j "
    "--fi=log",
    **{f"setup {client}": SETUP for client in ("pi", "opencode", "gemini")},
    "setup claude": f"{SETUP} --ho",
    **{f"setup {client}": "--i --p=dev" for client in ("codex", "aider", "goose")},
    "setup login oncall": "--w --u --d --sy --ss=file --n",
    "hook claude": "--p=dev",
    "doctor": "--j --p=dev",
}


@pytest.mark.parametrize("command", SHORTEST)
def test_the_shortest_spelling_of_an_option_stays_unambiguous(command):
    words = command.split()
    parser = build_parser(words[:1])
    for option in SHORTEST[command].split():
        arguments = parser.parse_args([*words, option])
        assert option != "--p=dev" or arguments.policy == "dev"


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_h_is_short_for_help_and_not_for_hook(client, place):
    done = place.roshctl("setup", client, "--h")
    assert (done.returncode, done.stdout[:6]) == (0, "usage:")
    assert "--h]" not in done.stdout
