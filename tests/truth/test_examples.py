"""Each of the catalogue's allowed examples gives bash's output and status, or a note."""

import re
import shutil
import time

import pytest

from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.policy import load

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
COMMANDS = load("readonly", {"HOME": "/nonexistent"}, "/").commands
ENDLESS = re.compile(
    r"^watch |^(?:tail|journalctl) (?:.* )?(?:-\w*[fF]|--follow)\b"
    r"|^(?:htop|btop|nmon|ncdu|most|tload)\b"
)
# These measure the machine, on which rosh is one more process, with memory, sockets and a lock.
MEASURE_ROSH = re.compile(r"^(?:lslocks|lsns|smem|ss -s|numastat|free|vmstat|uptime)\b")


def family(entry):
    yield entry
    for inner in {inner.name: inner for inner in entry.subcommands.values()}.values():
        yield from family(inner)


def examples(name):
    if not (shutil.which(name, path=PATH) or COMMANDS[name].builtin):
        return []
    lines = [line for member in family(COMMANDS[name]) for line in member.allows]
    return [line for line in dict.fromkeys(lines) if not ENDLESS.search(line)]


def stays_here(line, context):
    """Whether rosh allows the line, and gives it no other host or service."""
    judgement = decide(line, context, offline=True).judgement
    parts = [part for step in judgement.steps if step.entry for part in (step.entry, *step.options)]
    opened = {opening for part in parts for opening in part.opens}
    return judgement.verdict == "allow" and opened.isdisjoint({"network", "unix"})


def answer(done):
    return done.returncode, done.stdout


def difference(home, line, folder=None):
    """How rosh's answer differs from bash's with no word said, if it does."""
    ours = home.rosh(line, folder)
    if "CANARY" in ours.stdout + ours.stderr:
        return f"{line}: printed a secret"
    if re.search("^rosh: note: ", ours.stderr, re.MULTILINE):
        return None
    plain = [answer(home.bash(line, folder))]
    if answer(ours) in plain or (MEASURE_ROSH.match(line) and ours.returncode in dict(plain)):
        return None
    # An answer may vary by itself: each time, with the order of threads, or by the second.
    for pause in (0, 0, 0, 0, 1.1):
        time.sleep(pause)
        plain.append(answer(home.bash(line, folder)))
        if len(set(plain)) > 1 and ours.returncode in dict(plain):
            return None
    # It may also have changed just once, after rosh's turn. Or rosh's turn was the odd one.
    if answer(home.rosh(line, folder)) in plain:
        return None
    status, output = plain[-1]
    rows, expected = ours.stdout.splitlines(), output.splitlines()
    extra, missing = [r for r in rows if r not in expected], [r for r in expected if r not in rows]
    return (
        f"{line}: status {ours.returncode}, not {status}; "
        f"extra {extra[:3]!s:.200}; missing {missing[:3]!s:.200}; stderr {ours.stderr!r:.200}"
    )


def differences(home, name, folder):
    context = load_context(home.env, str(folder))
    lines = [line for line in examples(name) if stays_here(line, context)]
    return "\n".join(filter(None, [difference(home, line, folder) for line in lines]))


@pytest.mark.parametrize("name", [name for name in COMMANDS if examples(name)])
def test_an_example_gives_bashs_answer_or_a_note(home, name):
    assert not (found := differences(home, name, home.project)), found


def test_gits_examples_hold_in_a_linked_work_tree(home):
    assert not (found := differences(home, "git", home.linked)), found


def test_gits_examples_hold_in_another_owners_checkout(home, need):
    assert not (found := differences(home, "git", need(home.foreign, "root"))), found


def test_a_wrong_answer_with_no_note_is_caught(home):
    assert "NoNewPrivs" in difference(home, "grep NoNewPrivs /proc/self/status")
