"""A subcommand that is refused may still be asked for its help."""

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "git commit --help",
        "git worktree move --help | head",
        "pip install --help",
        "npm install --help",
        "docker run --help",
        "kubectl apply --help",
    ],
)
def test_the_help_of_a_writing_subcommand_runs_confined(outcome, line):
    assert outcome(line) == "confined"


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m --help",
        "git commit --help -m x",
        "git stash -- --help",
        "git -c alias.x=y commit --help",
        'git "$(cat word)" --help',
        "git comm* --help",
        "echo -a | xargs git commit -m --help",
        "docker run alpine --help",
        "uv run pytest --help",
        "ssh host --help",
    ],
)
def test_help_among_other_words_lifts_nothing(outcome, line):
    assert outcome(line) == "ask"


def test_a_rule_against_the_subcommand_holds(place):
    place.write(place.config / "policy.toml", '[rules]\n"git commit *" = "deny"\n')
    assert place.shell().check("git commit --help").verdict == "deny"
