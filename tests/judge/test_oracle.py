"""Bash is the oracle: all that it does with a proved line must be in the judge's account."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.judge import bash_lines

EXAMPLES = int(os.environ.get("ROSH_TEST_EXAMPLES", 700))


@pytest.fixture
def bench(place):
    return bash_lines.bench_in(place)


def test_all_that_bash_does_with_a_proved_line_is_in_the_account(bench):
    seen = {"proved": 0, "refused": 0}

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True).map(bash_lines.generate))
    def check(line):
        judgement = bench.shell.check(line)
        if judgement.basis == "proved":
            seen["proved"] += 1
            assert bash_lines.faults(bench, line, judgement) == []
        elif judgement.verdict != "allow":
            seen["refused"] += 1
            assert bench.shell.clear(bench.shell.decide(line)).permit is None

    check()
    assert min(seen.values()) > EXAMPLES // 10


@pytest.mark.parametrize(
    ("hidden", "fault"),
    [
        ("rm a", "not among"),
        ("cat b", "not among"),
        ("uninstalled", "not among"),
        (": > out", "changed"),
        (": >> a", "opened for writing"),
        ("cat .env", "secret"),
        ("read x < sub/innocent", "secret"),
    ],
)
def test_the_oracle_notices_what_an_account_leaves_out(bench, hidden, fault):
    assert fault in " ".join(
        bash_lines.faults(bench, f"cat a; {hidden}", bench.shell.check("cat a"))
    )
