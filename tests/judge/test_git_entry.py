"""The catalogue's claims about git, held against the real program in a throwaway repository."""

import os
import shutil
import tomllib
from pathlib import Path

import pytest

ENTRY = tomllib.loads((Path(__file__).parents[2] / "policies/commands/git.toml").read_text())

# Arguments that write, or that name something new, when git reads them in the wrong place.
BAIT = ["--output=out", "-q --grep --output=out", "-- --output=out", "new", "a.b new", "-- list"]
SAME_AS_LOG = ("git show", "git whatchanged", "git reflog show")
LIFTED = {"apply": "fix.patch", "format-patch": "-1", "clean": "-f"}


@pytest.fixture
def repo(place, need):
    need(shutil.which("git"), "git")
    place.write(place.home / ".gitconfig", "[user]\nname = Example\nemail = dev@example.test\n")
    place.git("init", "-q")
    for text in ("one\n", "one\n# TODO: add\n"):
        for name in ("README.md", "src/app.py", "src/util.py", "list"):
            place.write(name, text)
        place.git("add", ".")
        place.git("commit", "-qm", "Change")
    place.git("tag", "v1")
    place.git("remote", "add", "origin", "../nowhere")
    place.write("README.md", "stashed\n")
    place.write("fix.patch", place.git("diff"))
    place.git("stash", "-q")
    place.write("list", "changed\n")
    return place.project


def descendants(entry):
    for inner in {inner.name: inner for inner in entry.subcommands.values()}.values():
        yield inner
        yield from descendants(inner)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_each_example_prints_what_bash_prints_and_changes_nothing(place, repo, sandbox):
    shell = place.shell(ROSH_SANDBOX=sandbox)
    lines = [line for line in ENTRY["allows"] if shell.check(line).verdict == "allow"]
    assert len(lines) > 0.9 * len(ENTRY["allows"])
    for age, line in enumerate(lines, 1):
        os.utime(repo / "src/app.py", (age, age))  # so that git has a reason to refresh the index
        before = place.snapshot()
        ours = place.rosh("-c", line, env={"ROSH_SANDBOX": sandbox}, text=False)
        assert place.snapshot() == before, line
        plain = place.run("bash", "-c", line, text=False)
        assert (ours.returncode, ours.stdout) == (plain.returncode, plain.stdout), line


def test_no_listed_option_turns_a_proved_line_into_a_write(place, repo):
    shell = place.shell()
    lines = []
    for entry in descendants(shell.policy.commands["git"]):
        if entry.name in SAME_AS_LOG:
            continue
        lifting = [name for name, spec in entry.options.items() if spec.lifts]
        for option in ("", *entry.options):
            if lifting:
                rest = LIFTED.get(entry.name.split()[1], "")
                lines += [f"{entry.name} {option} {lifting[0]} {rest}"]
            elif "--output" in entry.options and option:
                lines += [f"{entry.name} {option} {bait}" for bait in BAIT[:2]]
            else:
                lines += [f"{entry.name} {option} {bait}" for bait in BAIT]
    proved = [line for line in lines if shell.check(line).basis == "proved"]
    assert len(proved) > 500
    # What rosh provides where it has no sandbox: the entry's variables and a copy of the index.
    index = shutil.copy(repo / ".git/index", place.top)
    environment = ENTRY["environment"] | {"GIT_INDEX_FILE": index}
    before = place.snapshot()
    for start in range(0, len(proved), 200):
        batch = proved[start : start + 200]
        place.run("bash", "-c", "\n".join(batch), env=environment, text=False)
        assert place.snapshot() == before, batch
