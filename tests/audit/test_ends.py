import json
import socket
from pathlib import Path

import pytest

import rosh
from rosh import audit
from rosh.audit import origin, reading


@pytest.fixture
def log(place):
    return Path(audit.log_file(place.env, locked=False))


def shown(place, *options):
    return [json.loads(row) for row in place.roshctl("log", "--json", *options).stdout.splitlines()]


def test_a_line_is_one_record_that_has_its_status_and_seconds(place, log):
    for line in ("ls missing", "touch made", "sleep 0.2"):
        place.rosh("-c", line)
    failed, refused, slow = shown(place)
    assert (failed["line"], failed["status"], slow["status"]) == ("ls missing", 2, 0)
    assert slow["seconds"] >= 0.2
    assert not refused.keys() & {"status", "seconds"}
    assert "\n    status 2 after " in place.roshctl("log").stdout
    stored = [json.loads(row) for row in log.read_text().splitlines()]
    assert [record["verdict"] for record in stored] == ["allow", "ask", "allow"]


def test_the_decision_is_in_the_log_while_its_line_runs(place, log):
    assert json.loads(place.rosh("-c", f"cat {log}").stdout)["line"] == f"cat {log}"


def test_a_line_of_the_library_has_its_end_too(place):
    with rosh.Shell(folder=place.project, env=place.env) as shell:
        shell.run("exit 3")
    assert [record["status"] for record in shown(place)] == [3]


def test_an_end_is_found_after_a_rotation_and_a_damaged_one_is_skipped(place, log):
    place.rosh("-c", "exit 5")
    ends = Path(audit.ends_file(str(log)))
    [decision] = shown(place)
    ends.rename(f"{ends}.1")
    ends.write_text(json.dumps({"id": decision["id"], "status": 0, "seconds": "long"}) + "\n")
    assert shown(place) == [decision]
    assert "audit-ends.jsonl:1: skipped an unreadable record" in place.roshctl("log").stderr


def test_an_end_that_cannot_be_logged_gives_a_warning_and_keeps_the_status(place, log):
    place.write(place.config / "policy.toml", 'audit = "required"')
    Path(audit.ends_file(str(log))).mkdir(parents=True)
    done = place.rosh("-c", "exit 5")
    assert done.returncode == 5
    assert "audit-ends.jsonl cannot be written" in done.stderr


def test_syslog_gets_every_file_of_a_download_under_the_tag_for_ends(place, monkeypatch):
    monkeypatch.chdir(place.top)
    monkeypatch.setattr(audit, "SYSLOG", "syslog")
    shell, files, sent = place.shell(), [f"/srv/{n:0100}" for n in range(200)], []
    shell.set_policy(syslog=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind("syslog")
        daemon.settimeout(10)
        audit.record_end(audit.record("ls", shell.context, shell.check("ls"), None), 0, files)
        assert daemon.recv(9000).startswith(b"<86>rosh[")
        while len(sent) < len(files):
            head, _, body = daemon.recv(8096).partition(b": ")
            assert head.startswith(b"<86>rosh-end[")
            sent += json.loads(body)["files"]
    assert sent == files


def test_a_record_without_an_end_cannot_fill_the_readers_memory(place, log, monkeypatch):
    monkeypatch.setattr(reading, "_LONGEST", 1000)
    place.write(log, "x" * 5000)
    notes = []
    assert list(reading.Trail(str(log), notes.append).read()) == []
    assert notes == [f"{log}:1: skipped the rest, at an endless record"]


@pytest.mark.parametrize(
    ("connection", "wanted"),
    [
        ("2001:db8::1 50000 ::1 22", ("2001:db8::1", 50000)),
        ("", (None, None)),
        ("a b c d", (None, None)),
    ],
)
def test_the_clients_address_is_read_from_what_sshd_sets(connection, wanted):
    fields = origin.fields({"SSH_CONNECTION": connection})
    assert (fields["client"], fields["client_port"]) == wanted
