"""The real programs are the oracle for the option reader and the find reader."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.judge import arguments

EXAMPLES = int(os.environ.get("ROSH_TEST_EXAMPLES", 100))


@pytest.fixture
def bench(place, need):
    need(not arguments.missing(), ", ".join(arguments.missing()))
    return arguments.bench_in(place)


def lines_run(bench, generate, examples):
    """Run the generated lines that the judge vouches for. None may do what its account lacks."""
    ran = set()

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True).map(generate))
    def check(line):
        verdict = bench.shell.check(line)
        if arguments.is_vouched_for(verdict) and line not in ran:
            assert arguments.faults(bench, line, verdict) == []
            ran.add(line)

    check()
    return ran


@pytest.mark.parametrize("start", arguments.STARTS)
def test_a_program_does_nothing_with_proved_options_that_the_account_lacks(bench, start):
    assert lines_run(bench, lambda chance: arguments.with_options(bench, start, chance), EXAMPLES)


def test_find_does_nothing_with_an_allowed_expression_that_the_account_lacks(bench):
    ran = lines_run(bench, lambda chance: arguments.with_find(bench, chance), EXAMPLES * 8)
    assert sum("-exec cat" in line for line in ran) > 10


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("sort -o out a", "changed"),
        ("tee -a a", "opened for writing"),
        ("tar xf pack.tar", "changed"),
        ("head -5c .env", "secret"),
        ("find a -delete", "changed"),
        ("find a -exec rm {} +", "started"),
    ],
)
def test_the_oracle_notices_what_a_wrong_reading_would_let_through(bench, line, fault):
    assert fault in " ".join(arguments.faults(bench, line, bench.shell.check("true")))
