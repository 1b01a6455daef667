import fcntl
import json
import os
import socket
import stat
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from rosh import audit
from rosh.base import user
from rosh.review.answer import SOCKET, console_folder
from tests.conftest import BIN


@pytest.fixture
def log(place):
    return Path(audit.log_file(place.env, locked=False))


@pytest.fixture
def unwritable(place):
    """A state folder that not even root can make."""
    return {"XDG_STATE_HOME": str(place.write(place.top / "a-file") / "state")}


@pytest.fixture
def syslog(place, monkeypatch):
    monkeypatch.chdir(place.top)
    monkeypatch.setattr(audit, "SYSLOG", "syslog")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("syslog")
        listener.setblocking(False)
        yield listener


def records(path):
    return [json.loads(row) for row in path.read_text().splitlines()]


def record(place, text="ls", env=None, **settings):
    shell = place.shell()
    shell.set_policy(**settings)
    shell.assume(inherited=place.env | (env or {}))
    return audit.record(text, shell.context, shell.check(text), None).warning


def test_each_decision_is_a_private_json_line(place, log):
    before = datetime.now(UTC).replace(microsecond=0)
    for line in ("ls", "ls; git push origin", "sudo ls", "if"):
        place.rosh("-c", line)
    allowed, asked, denied, malformed = records(log)
    assert before <= datetime.fromisoformat(allowed["time"]) <= datetime.now(UTC)
    expected = {"format": 1, "user": user.name(), "folder": str(place.project), "line": "ls"}
    assert allowed.items() >= (expected | {"verdict": "allow", "approver": None}).items()
    assert (asked["verdict"], denied["verdict"], malformed["verdict"]) == ("ask", "deny", "deny")
    assert "git push" in asked["rule"] and "git push" in asked["reason"]
    assert asked["refused"] == ["git push"]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert stat.S_IMODE(log.parent.stat().st_mode) == 0o700


def test_any_text_stays_one_record_without_control_characters(place, log):
    text = 'echo "\x1b[2J\x7f\u202e\udcff 中\\"\n"'
    record(place, text)
    assert log.read_text().removesuffix("\n").isprintable()
    assert [found["line"] for found in records(log)] == [text]


def test_no_field_holds_a_secret(place, log):
    place.rosh("-c", "API_TOKEN=hunter2 curl -u me:hunter2 https://me:hunter2@example.invalid/")
    assert "hunter2" not in log.read_text()
    assert records(log)[0]["line"].startswith("API_TOKEN=*** curl")


def test_a_log_that_was_opened_up_becomes_private_and_half_a_record_spoils_no_other(place, log):
    place.write(log, '{"format": 1, "ti').chmod(0o644)
    record(place)
    assert json.loads(log.read_text().splitlines()[1])["line"] == "ls"
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_link_in_the_logs_place_is_not_followed(place, log):
    victim = place.write("victim")
    log.parent.mkdir()
    log.symlink_to(victim)
    with pytest.raises(audit.AuditError):
        record(place, audit="required")
    assert victim.read_text() == ""


def test_only_so_many_old_files_are_kept(place, log, monkeypatch):
    monkeypatch.setattr(audit, "ROTATE_AT", 1)
    for number in range(9):
        record(place, f"echo {number}")
    kept = {path.suffix: records(path)[0]["line"][-1] for path in log.parent.iterdir()}
    assert kept == {".jsonl": "8", ".1": "7", ".2": "6", ".3": "5", ".4": "4", ".5": "3"}


def test_fifty_shells_at_once_lose_and_tear_nothing_across_rotations(place, log):
    start = "from rosh import audit, cli; audit.ROTATE_AT = 300_000; input(); cli.main()"
    lines = {f": {number} {'x' * 20_000}" for number in range(50)}
    options = {"env": place.env, "cwd": place.project, "stdin": subprocess.PIPE}
    shells = [subprocess.Popen([sys.executable, "-c", start, "-c", x], **options) for x in lines]
    for shell in shells:
        shell.stdin.write(b"\n")
        shell.stdin.close()
    assert [shell.wait() for shell in shells] == [0] * 50
    files = list(log.parent.glob("audit.jsonl*"))
    assert len(files) > 1
    assert sorted(found["line"] for file in files for found in records(file)) == sorted(lines)


def test_a_reader_that_holds_the_lock_neither_hangs_nor_silences_a_shell(place, log, monkeypatch):
    monkeypatch.setattr(audit, "_PATIENCE", 0.05)
    with place.write(log).open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        record(place, audit="required")
    assert len(records(log)) == 1


def test_an_unwritable_log_warns_once_across_processes_and_again_after_it_worked(place, unwritable):
    def run():
        result = place.rosh("-c", "echo hi", env=unwritable)
        assert (result.returncode, result.stdout) == (0, "hi\n")
        return result.stderr

    assert run().startswith("rosh: warning: the audit log ")
    assert run() == ""
    obstacle = place.top / "a-file"
    obstacle.unlink()
    assert run() == ""
    obstacle.rename(place.top / "moved")
    obstacle.touch()
    assert "Not a directory" in run()


def test_a_warning_that_cannot_be_remembered_is_not_given_to_an_agent(
    place, unwritable, monkeypatch
):
    monkeypatch.setattr(audit, "_marker", lambda *_: unwritable["XDG_STATE_HOME"])
    assert record(place, env=unwritable) is None


def test_a_required_log_that_cannot_be_written_refuses_the_line(place, unwritable):
    place.write(place.config / "policy.toml", 'audit = "required"')
    result = place.rosh("-c", "echo hi", env=unwritable)
    assert (result.returncode, result.stdout) == (126, "")
    assert "the policy requires it" in result.stderr


def test_off_logs_nothing_anywhere(place, log, syslog):
    record(place, audit="off", syslog=True)
    assert not log.parent.exists()
    with pytest.raises(BlockingIOError):
        syslog.recv(1)


@pytest.mark.parametrize("locked", [True, False])
def test_the_accounts_own_home_is_used_when_locked_or_without_home(place, monkeypatch, locked):
    home = place.top / "real-home"
    home.mkdir()
    monkeypatch.setattr("rosh.base.user.home", lambda: str(home))
    record(place, env={} if locked else {"HOME": "", "XDG_STATE_HOME": ""}, locked=locked)
    assert len(records(home / ".local/state/rosh/audit.jsonl")) == 1
    assert os.listdir(place.env["XDG_STATE_HOME"]) == os.listdir(place.home) == []


def test_under_a_lock_the_accounts_variables_cannot_blank_out_a_line(place, monkeypatch):
    monkeypatch.setattr("rosh.base.user.home", lambda: str(place.home))
    record(place, "cat /etc/passwd", {"MY_TOKEN": "cat /etc/passwd"}, locked=True)
    assert records(place.home / ".local/state/rosh/audit.jsonl")[0]["line"] == "cat /etc/passwd"


def test_syslog_gets_the_same_record(place, log, syslog):
    record(place, syslog=True)
    head, _, body = syslog.recv(65536).decode().partition(": ")
    assert head == f"<86>rosh[{os.getpid()}]"
    assert [json.loads(body)] == records(log)


def test_a_record_too_long_for_syslog_is_cut_there_and_stays_json(place, log, syslog):
    text = "echo " + "中" * 9000
    record(place, text, syslog=True)
    message = syslog.recv(65536)
    sent = json.loads(message.partition(b": ")[2])
    assert len(message) < 8096 and sent["cut"] and text.startswith(sent["line"])
    assert records(log)[0]["line"] == text


def test_a_required_syslog_that_nobody_reads_refuses(place, syslog):
    syslog.close()
    with pytest.raises(audit.AuditError, match="syslog"):
        record(place, audit="required", syslog=True)


@pytest.mark.parametrize("line", ["ls", "rm x"])
@pytest.mark.parametrize("unset", [(), ("XDG_RUNTIME_DIR", "XDG_STATE_HOME")])
def test_logging_and_finding_no_console_import_nothing_heavy(place, line, unset):
    for name in unset:
        del place.env[name]
    if os.path.exists(os.path.join(console_folder(place.env), SOCKET)):
        pytest.skip("this user's own console is open, and would be asked")
    place.run(BIN / "rosh", "-c", line)  # fills the policy cache
    start = "from rosh.cli import main; main()"
    imports = place.run(sys.executable, "-I", "-X", "importtime", "-c", start, "-c", line).stderr
    names = {row.rpartition("|")[2].strip() for row in imports.splitlines()}
    assert "rosh.audit" in names
    assert not names & {"json", "socket", "asyncio", "platformdirs", "prompt_toolkit", "openai"}


def test_a_fifo_in_the_logs_place_does_not_pass_for_a_log(place):
    place.write(place.config / "policy.toml", 'audit = "required"\n')
    path = audit.log_file(place.env, locked=False)
    os.makedirs(os.path.dirname(path))
    os.mkfifo(path)
    result = place.rosh("-c", "echo ran")
    assert (result.returncode, result.stdout) == (126, "")
    assert "not a regular file" in result.stderr
