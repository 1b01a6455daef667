"""Under readonly a line may write to its own TMPDIR, and nowhere else."""

import pytest


@pytest.mark.parametrize(
    "line",
    [
        'echo hi > "$TMPDIR/a" && cat "$TMPDIR/a"',
        "echo hi >> ${TMPDIR:-/tmp}/a; cat $TMPDIR/*",
        'f=$(mktemp); echo hi | tee "$f" >/dev/null; cat "$f"',
        'd=$(mktemp -d) && echo hi > "$d/a" && grep -rh hi "$d"',
        'out="$TMPDIR/sorted"; echo hi | sort -o "$out"; cat < "$out"',
        'for n in $(echo a); do echo hi > "$TMPDIR/$n.txt"; done; cat "$TMPDIR/a.txt"',
        """sh -c 'echo hi > "$TMPDIR/a"'; cat "$TMPDIR/a" """,
        'f() { local t=$(mktemp -t a.XXXX); echo hi > "$t"; cat "$t"; }; f',
    ],
)
def test_a_line_reads_back_what_it_wrote_there(place, line):
    before = place.snapshot()
    done = place.rosh("-c", line)
    assert (done.stdout, done.stderr, place.snapshot()) == ("hi\n", "", before)


@pytest.mark.parametrize(
    "line",
    [
        'ls > "$TMPDIR/../a"',
        'ls > "$TMPDIR.a"',
        'ls > "a$TMPDIR/a"',
        "ls > /tmp/a",
        'f=$(mktemp; echo a); ls > "$f"',
        'f=$(mktemp); true && f=a; ls > "$f"',
        'mktemp() { echo a; }; ls > "$(mktemp)"',
        'TMPDIR=. ; ls > "$TMPDIR/a"',
        "mktemp a.XXXX",
    ],
)
def test_any_other_target_is_refused(outcome, line):
    assert outcome(line) == "ask"


def test_the_write_needs_the_sandbox_and_a_policy_that_has_it(place):
    line = 'ls > "$TMPDIR/a"'
    assert place.shell().check(line).basis == "confined"
    assert place.shell("strict").check(line).verdict == "ask"
    assert place.shell(ROSH_SANDBOX="off").check(line).verdict == "ask"
