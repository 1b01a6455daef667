import json
import subprocess
import sys
import time
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("line", "status", "verdict", "basis"),
    [
        ("ls", 0, "allow", "proved"),
        ("ls $x", 0, "allow", "confined"),
        ("touch made", 1, "ask", None),
        ("sudo ls", 1, "deny", None),
        ("ls 'open", 1, "deny", None),
    ],
)
def test_check_gives_the_verdict_and_runs_nothing(place, line, status, verdict, basis):
    text, data = place.roshctl("check", line), place.roshctl("check", "--json", line)
    answer = json.loads(data.stdout)
    assert (text.returncode, data.returncode) == (status, status)
    assert text.stdout.startswith(verdict)
    assert (answer["verdict"], answer["basis"]) == (verdict, basis)
    for reason in answer["reasons"]:
        assert set(reason) == {"code", "message", "start", "end", "hint", "rule"}
    assert not any(place.project.iterdir())


def test_check_names_the_entry_that_allowed_a_line(place):
    assert "commands/ls.toml" in place.roshctl("check", "ls").stdout


@pytest.mark.parametrize("arguments", [[], ["--policy", "nonesuch", "ls"], ["--batch", "ls"]])
def test_an_error_of_its_own_is_status_2(place, arguments):
    result = place.roshctl("check", *arguments)
    assert (result.returncode, result.stdout) == (2, "")


def test_a_batch_answers_every_row_in_order_even_the_bad_ones(place):
    rows = [
        (b'\xef\xbb\xbf{"command": "ls", "other": 1}\r', "allow"),
        (b'{"command": "rm x"}', "ask"),
        (b"not json", "deny"),
        (b'{"command": 5}', "deny"),
        (b"[]", "deny"),
        (b'{"command": "\xff"}', "deny"),
        (b'{"command": "ls \\u0000"}', "deny"),
        (b'{"command": "ls \\ud800"}', "deny"),
        (b'{"command": "pwd"}', "allow"),
    ]
    result = place.roshctl("check", "--batch", input=b"\n".join(row for row, _ in rows), text=False)
    assert result.returncode == 0
    assert [json.loads(row)["verdict"] for row in result.stdout.splitlines()] == [
        v for _, v in rows
    ]


def test_a_batch_that_is_kept_open_sees_the_disk_change(place):
    command = [Path(sys.executable).with_name("roshctl"), "check", "--batch"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=place.project, env=place.env, **pipes) as batch:

        def ask():
            batch.stdin.write('{"command": "cat notes"}\n')
            return json.loads(batch.stdout.readline())["verdict"]

        assert ask() == "allow"
        (place.project / "notes").symlink_to(place.write(".env"))
        time.sleep(0.5)
        assert ask() == "ask"
