import json
import os
import subprocess
from pathlib import Path

import pytest

import rosh
from rosh import audit
from tests.conftest import BIN


def row(line, **fields):
    usual = {"format": 1, "time": "2025-01-31T09:00:00.000Z", "user": "ann", "folder": "/srv/app"}
    return json.dumps(usual | {"line": line, "verdict": "allow", "approver": None} | fields) + "\n"


@pytest.fixture
def log(place):
    path = Path(audit.log_file(place.env, locked=False))
    path.parent.mkdir()
    return path


def lines(result):
    return [json.loads(found)["line"] for found in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("", "abcd"),
        ("--verdict ask", "bc"),
        ("--verdict allow --verdict deny", "ad"),
        ("--refused", "bd"),
        ("--approved", "c"),
        ("--user bob", "d"),
        ("--folder /srv/app/", "abd"),
        ("--grep b", "b"),
        ("--since 2025-02-01", "d"),
        ("--until 2025-01-31T10:00:01+01:00", "abc"),
        ("--since 2h", ""),
        ("--since 9999w", "abcd"),
        ("-n 1 --verdict ask", "c"),
        ("-n 0", ""),
    ],
)
def test_filters_apply_across_the_rotated_files_oldest_first(place, log, options, wanted):
    place.write(f"{log}.2", row("a"))
    place.write(f"{log}.1", row("b", verdict="ask", folder="/srv/app/src"))
    approved = row("c", verdict="ask", approver="ann", folder="/srv/apple")
    place.write(log, approved + row("d", verdict="deny", user="bob", time="2025-02-03T00:00:00Z"))
    assert "".join(lines(place.roshctl("log", "--json", *options.split()))) == wanted


def test_a_record_is_shown_in_local_time_with_its_text_escaped(place, log):
    place.write(log, row("rm \x1b[2J\n\udcff", verdict="ask", reason="no\u202e"))
    assert place.roshctl("log", env={"TZ": "UTC-1"}).stdout == (
        "2025-01-31 10:00:00  ann  refused   /srv/app  rm \\x1b[2J\\n\\xff\n    no\\u202e\n"
    )


@pytest.mark.parametrize("options", [[], ["--json"], ["--summary"]])
def test_a_line_with_half_of_a_utf16_pair_can_be_read_back(place, log, options):
    with rosh.Shell(place.project, env=place.env) as shell:
        shell.run("rm \ud800")
    place.write(f"{log}.1", row("rm \ud800", verdict="ask", refused=["rm"]))
    result = place.roshctl("log", *options)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("rm \\ud800") == (1 if options == ["--summary"] else 2)


def test_unreadable_records_are_skipped_each_with_a_note(place, log):
    bad = ["{\n", "[]\n", row(1), row("x", time="noon"), row("x", format=2), row("x", refused=[1])]
    log.write_bytes((row("a") + "".join(bad)).encode() + b"\xff\0\n" + row("b").encode() + b'{"fo')
    result = place.roshctl("log", "--json")
    assert (result.returncode, lines(result)) == (0, ["a", "b"])
    notes = result.stderr.splitlines()
    assert [note.split(":")[2] for note in notes] == list(map(str, [2, 3, 4, 5, 6, 7, 8, 10]))
    assert "format 2" in notes[4]


def test_a_missing_log_and_a_bad_option_are_explained(place):
    assert "nothing has been logged" in place.roshctl("log").stderr
    for options, words in [("--since=noon", "not a time"), ("--file=x", "x: no such file")]:
        result = place.roshctl("log", options)
        assert result.returncode == 2 and words in result.stderr


def test_follow_goes_on_through_half_records_and_rotations(place, log):
    place.write(log, row("a") + row("b")[:20])
    argv = ["timeout", "60", BIN / "roshctl", "log", "--follow", "--json"]
    with subprocess.Popen(argv, env=place.env, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert json.loads(follower.stdout.readline())["line"] == "a"
            with log.open("a") as file:
                file.write(row("b")[20:])
            for line in "cd":
                audit._rotate(str(log))
                log.write_text(row(line))
            assert [json.loads(follower.stdout.readline())["line"] for _ in "bcd"] == list("bcd")
        finally:
            follower.terminate()


def test_the_summary_ranks_refused_commands(place):
    for line in ("touch a", "git push", "ls; touch b; touch c", "ls", "echo > x"):
        place.rosh("-c", line)
    rows = map(json.loads, place.roshctl("log", "--summary", "--json").stdout.splitlines())
    ranked = [(found["command"], found["count"]) for found in rows]
    assert ranked == [("touch", 2), ("git push", 1), (">", 1)]


@pytest.mark.parametrize("line", ["sudo ls", "cat /proc/1/environ"])
def test_the_summary_offers_no_rule_that_would_not_work(place, line):
    place.rosh("-c", line)
    found = json.loads(place.roshctl("log", "--summary", "--json").stdout)
    assert found["allow"] is None and found["note"].startswith("no rule allows")


@pytest.mark.parametrize("line", ["git -C . fetch -q", "frob x", "cat .env"])
def test_the_rule_in_the_summary_makes_the_line_run(place, line):
    place.git("init")
    place.write("a")
    place.write(".env")
    place.write(place.top / "bin/frob", "#!/bin/sh").chmod(0o755)
    place.env["PATH"] += f":{place.top}/bin"
    assert place.rosh("-c", line).returncode == 126
    found = json.loads(place.roshctl("log", "--summary", "--json").stdout)
    assert found["run"] in place.roshctl("log", "--summary").stdout
    place.write(place.config / "policy.toml", found["allow"])
    result = place.rosh("-c", line)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "fields",
    [
        {"folder": "/a\0b"},
        {"folder": "/a\ud800"},
        {"line": 1},
        {"refused": "rm"},
        {"verdict": "maybe"},
    ],
)
def test_a_record_that_no_shell_wrote_does_not_spoil_the_summary(place, log, fields):
    good = {"line": "rm x", "verdict": "ask", "refused": ["rm"]}
    place.write(log, "\0\0" + row(**good) + row(**good | fields))
    result = place.roshctl("log", "--summary")
    assert (result.returncode, result.stdout.split()[:2]) == (0, ["1", "rm"])
    assert result.stderr.endswith(":2: skipped an unreadable record\n")


def test_a_broken_project_policy_costs_the_summary_only_its_own_advice(place, log):
    place.write(".rosh.toml", "[rules")
    there = row("rm x", verdict="ask", refused=["rm"], folder=str(place.project))
    place.write(log, there + row("mkdir x", verdict="ask", refused=["mkdir"]))
    output = place.roshctl("log", "--summary").stdout
    assert "policy cannot be read" in output and "policy use draft" in output
    assert place.roshctl("log", "--summary", "--policy", "missing").returncode == 2


def test_a_fifo_or_folder_among_the_files_hangs_nothing(place, log):
    place.write(log, row("a"))
    os.mkfifo(f"{log}.1")
    os.mkdir(f"{log}.2")
    assert lines(place.roshctl("log", "--json")) == ["a"]
    assert "not a regular file" in place.roshctl("log", "--file", f"{log}.1").stderr


def test_a_count_beyond_any_log_gives_every_record(place):
    place.rosh("-c", "echo one")
    assert "echo one" in place.roshctl("log", "-n", "9" * 30).stdout
