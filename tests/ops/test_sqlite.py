"""The real sqlite3 under `readonly`, on databases in each state that a WAL database can be in."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rosh.run import sandbox
from tests.conftest import BIN

NAME = "a b?.db"
QUERY = f"sqlite3 '{NAME}' 'select sum(x) from t'"


@pytest.fixture
def writer(need, place):
    """One row is in the database's file, and one only in its log."""
    need(shutil.which("sqlite3") and not sandbox.obstacle(), "sqlite3 and a kernel sandbox")
    with closing(sqlite3.connect(place.project / NAME, isolation_level=None)) as connection:
        connection.executescript(
            "pragma journal_mode=wal; create table t(x); insert into t values (1);"
            "pragma wal_checkpoint(truncate); insert into t values (10)"
        )
        yield connection


def read(place, line):
    before = place.snapshot()
    done = place.rosh("-c", line)
    assert place.snapshot() == before
    return done.returncode, done.stdout, done.stderr


def crash(place, writer, *kept):
    """Leave these of its files as they are while it is in use."""
    files = {suffix: place.project / f"{NAME}{suffix}" for suffix in kept}
    contents = {suffix: file.read_bytes() for suffix, file in files.items()}
    writer.close()
    for suffix, file in files.items():
        file.write_bytes(contents[suffix])


def test_a_live_database_shows_its_writers_rows(place, writer):
    assert read(place, QUERY) == (0, "11\n", "")
    writer.execute("insert into t values (100)")
    writer.execute("begin")
    writer.execute("insert into t values (1000)")
    assert read(place, QUERY) == (0, "111\n", "")


@pytest.mark.parametrize("kept", [(), ("", "-wal"), ("", "-wal", "-shm")])
def test_a_database_that_nobody_has_open_shows_every_row(place, writer, kept):
    crash(place, writer, *kept)
    line = f"{QUERY}; for f in $(echo 1); do sqlite3 -cmd '.mode csv' -header a*.db .tables; done"
    assert read(place, line) == (0, "11\nt\n", "")
    assert read(place, "sqlite3 'file:a%20b%3F.db?mode=ro' 'select sum(x) from t'")[1] == "11\n"


def test_a_database_without_a_log_is_read_as_in_bash(place, writer):
    writer.execute("pragma journal_mode=delete")
    line = f"sqlite3 -box '{NAME}' .schema 'pragma table_info(t)' .dump"
    assert read(place, line) == (0, place.run("bash", "-c", line).stdout, "")


def test_a_note_corrects_the_journal_mode(place, writer):
    writer.close()
    assert "is in WAL mode" in read(place, f"sqlite3 '{NAME}' 'pragma journal_mode'")[2]


def test_a_note_tells_of_a_writer_that_came_during_a_read_without_a_lock(place, writer):
    writer.close()
    # The rows fill the pipe, so sqlite3 cannot end before the test has read them.
    line = f"sqlite3 '{NAME}' 'select x from t, generate_series(1, 500000)'"
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [BIN / "rosh", "-c", line], cwd=place.project, env=place.env, text=True, **streams
    ) as reader:
        assert reader.stdout.readline()
        with closing(sqlite3.connect(place.project / NAME, isolation_level=None)) as late:
            late.execute("insert into t values (100)")
        assert "changed while sqlite3 read it" in reader.communicate(timeout=120)[1]


@pytest.mark.parametrize("closed", [False, True])
def test_a_write_that_the_judge_cannot_see_changes_nothing(place, writer, closed):
    if closed:
        writer.close()
    status, _, errors = read(place, f"""sqlite3 '{NAME}' "$(echo delete from t)" """)
    assert status != 0
    assert "readonly database" in errors


def test_a_rule_that_lifts_the_sandbox_lets_it_write(place, writer):
    rule = 'rules."sqlite3 *" = { verdict = "allow", confine = false }'
    policy = place.write("own.toml", f'extends = "readonly"\n{rule}')
    assert place.rosh("--policy", policy, "-c", f"sqlite3 '{NAME}' 'delete from t'").returncode == 0
    assert writer.execute("select * from t").fetchall() == []
