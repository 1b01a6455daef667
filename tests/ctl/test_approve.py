import json
import os
import signal
import socket
import stat
import sys
import time
from pathlib import Path

import pexpect
import pytest

from rosh import audit
from rosh.base import user
from rosh.review import transport
from rosh.review.answer import SOCKET, Answer, console_folder
from rosh.review.asking import put
from rosh.run import sandbox
from tests.conftest import BIN
from tests.review.desk import KEYS, Desk
from tests.review.standins import StandIn, completion, rating

KEY = {"TYPESAFE_API_KEY": "key-of-the-test"}
REFUSAL = "rosh: refused, nothing was run: "


def question(place, text="touch made", **settings):
    shell = place.shell()
    shell.set_policy(**settings)
    return shell.decide(text)


def test_without_a_console_an_ask_is_refused_with_its_own_reason(place):
    result = place.rosh("-c", "touch made")
    assert result.returncode == 126 and result.stderr.startswith(f"{REFUSAL}`touch`")


def test_the_console_does_not_ask_the_terminal_where_its_cursor_is(place):
    with pexpect.spawn(
        str(BIN / "roshctl"), ["approve"], env=place.env | {"TERM": "xterm"}
    ) as desk:
        desk.expect_exact("Waiting for lines")
        assert b"\x1b[6n" not in desk.before


def test_y_runs_the_line_once_unconfined_and_logs_the_approver(place):
    with Desk(place) as desk:
        shell = desk.ask("touch made")
        for text in (f"(pid {os.getpid()}) asks", "/project", "risk: safe-rw", "runs unconfined"):
            assert text in desk.text
        assert desk.answer(shell, "y") == (0, "")
        assert (place.project / "made").exists()
        desk.wait_for(": approved")
        status, error = desk.answer(desk.ask("touch made"), "n")
        assert status == 126 and error.startswith(f"{REFUSAL}the user refused it\n")
    rows = Path(audit.log_file(place.env, False)).read_text().splitlines()
    assert [json.loads(row)["approver"] for row in rows] == [user.name(), None]


def test_r_gives_the_agent_the_reason_and_escape_takes_it_back(place):
    with Desk(place) as desk:
        shell = desk.ask("touch made")
        desk.send("r")
        desk.wait_for("reason:")
        desk.send("\x1b")
        desk.wait_for(KEYS)
        status, error = desk.answer(shell, "ryes, any day; 不是今天\r")
    assert status == 126 and not (place.project / "made").exists()
    assert error.startswith(f"{REFUSAL}the user refused it: yes, any day; 不是今天\n")


def test_several_callers_are_asked_in_turn_and_each_gets_its_own_answer(place):
    other = place.write("other/file").parent
    with Desk(place) as desk:
        first = desk.ask("touch one")
        second = desk.call("touch two", folder=other)
        desk.wait_for("(1 more waiting)")
        third = desk.call("touch three")
        desk.wait_for("(2 more waiting)")
        assert desk.answer(first, "n")[0] == 126
        desk.wait_for_question("touch two")
        assert "/project/other" in desk.text
        assert desk.answer(second, "y\r")[0] == 0
        desk.wait_for_question("touch three")
        assert desk.answer(third, "rno\r")[0] == 126
    assert sorted(path.name for path in place.project.rglob("*")) == ["file", "other", "two"]


def test_a_covers_the_exact_line_in_its_folder_until_the_console_closes(place):
    with Desk(place) as desk:
        first, queued = desk.ask("echo x >> out"), desk.call("echo x >> out")
        desk.wait_for("(1 more waiting)")
        assert "Tab" not in desk.text
        assert desk.answer(first, "a")[0] == desk.finish(queued)[0] == 0
        assert desk.finish(desk.call("echo x >> out"))[0] == 0
        assert desk.answer(desk.ask("echo x >> out", folder=place.home), "n")[0] == 126
    with Desk(place) as desk:
        desk.ask("echo x >> out")
    assert (place.project / "out").read_text() == "x\n" * 3


def test_a_covers_a_pattern_once_that_is_shown(place):
    with Desk(place) as desk:
        shell = desk.ask("touch one")
        desk.send("\t")
        desk.wait_for("a always: `touch *` in any folder")
        assert desk.answer(shell, "a")[0] == 0
        assert desk.finish(desk.call("touch two && ls"))[0] == 0
        assert desk.answer(desk.ask("touch three; mkdir four"), "n")[0] == 126
    assert sorted(os.listdir(place.project)) == ["one", "two"]


@pytest.mark.parametrize("keys", ["\x1b[200~y\x1b[201~", "y\ry\r", "hey", "\x1by", "any"])
def test_a_paste_or_a_stray_word_approves_nothing(place, keys):
    with Desk(place) as desk:
        shell = desk.ask("touch made")
        desk.send(keys)
        desk.wait_until(lambda: KEYS not in desk.text)
        desk.wait_for_question("touch made")
        assert desk.answer(shell, "n")[0] == 126


def test_a_key_that_is_held_down_approves_no_line_that_was_not_seen(place):
    # A longer quiet time, so that a busy machine cannot make a gap between the repeats.
    start = "from rosh import ctl; from rosh.review import dialog; dialog.QUIET = 3; ctl.main()"
    with Desk(place, argv=[sys.executable, "-c", start]) as desk:
        desk.send("y")
        first, second = desk.ask("touch one"), desk.call("touch two")
        desk.wait_for("(1 more waiting)")
        assert desk.answer(first, "y")[0] == 0
        for _ in range(40):
            desk.send("y")
            time.sleep(0.1)
        desk.wait_for_question("touch two")
        assert desk.answer(second, "n")[0] == 126


def test_a_long_line_is_visibly_cut_and_a_tiny_terminal_approves_nothing(place):
    with Desk(place) as desk:
        shell = desk.ask("touch one" + "\n" * 200 + "touch two", shown="touch one")
        assert "more characters would run too; Alt+C shows all" in desk.text
        desk.resize(6, 100)
        desk.wait_for("Enlarge the terminal")
        desk.send("y")
        desk.resize(24, 100)
        desk.wait_for_question("touch one")
        assert desk.answer(shell, "n")[0] == 126


def test_nobody_answering_refuses(place):
    with Desk(place, "timeout = 1") as desk:
        status, error = desk.finish(desk.call("touch made"))
        desk.wait_for("not run, nobody answered")
    assert status == 126 and error.startswith(f"{REFUSAL}nobody answered within 1 s")


@pytest.mark.parametrize("end", ["\x03", "\x04", signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_console_that_closes_or_crashes_refuses_all_that_wait(place, end):
    with Desk(place) as desk:
        shells = [desk.ask("touch one"), desk.call("touch two")]
        desk.wait_for("(1 more waiting)")
        desk.send(end) if isinstance(end, str) else desk.child.kill(end)
        assert desk.wait_for_exit() == (-end if end == signal.SIGKILL else 0)
        assert b"Traceback" not in desk.output
        for shell in shells:
            assert shell.communicate()[1].startswith(f"{REFUSAL}the approval console closed")
    assert place.rosh("-c", "touch one").stderr.startswith(f"{REFUSAL}`touch`")
    with Desk(place) as desk:
        assert desk.answer(desk.ask("touch three"), "y")[0] == 0
    assert os.listdir(place.project) == ["three"]


def test_a_console_that_is_stopped_refuses(place, monkeypatch):
    monkeypatch.setattr(transport, "GRACE", 0.2)
    with Desk(place) as desk:
        desk.child.kill(signal.SIGSTOP)
        os.waitid(os.P_PID, desk.child.pid, os.WSTOPPED)
        answer = put(question(place), own_terminal=False)
    assert answer == Answer(remark="the approval console does not respond")


def test_a_caller_that_dies_leaves_the_queue(place):
    with Desk(place) as desk:
        first, second = desk.ask("touch one"), desk.call("touch two")
        desk.wait_for("(1 more waiting)")
        first.kill()
        desk.wait_for_question("touch two")
        assert "its caller stopped waiting" in desk.text
        assert desk.answer(second, "y")[0] == 0


def test_a_deny_or_a_locked_policy_never_reaches_the_console(place):
    with Desk(place, "timeout = 2"):
        assert put(question(place, "sudo ls"), False) == Answer()
        assert put(question(place, locked=True), False) == Answer()
        approver, note = put(question(place, locked=True), True)
    assert approver is None and "locked" in note


@pytest.mark.parametrize(
    "message", [b"\n", b"\xff\n", b"[]\n", b'{"text": 1}\n', b"[" * 9999 + b"\n"]
)
def test_a_malformed_request_ends_only_its_own_connection(place, message, monkeypatch):
    with Desk(place) as desk, socket.socket(socket.AF_UNIX) as connection:
        monkeypatch.chdir(console_folder(place.env))
        connection.connect(SOCKET)
        with connection.makefile("rb") as replies:
            Path(transport.proof_file(".", json.loads(replies.readline())["proof"])).touch()
            connection.sendall(message)
            assert replies.read() == b""
        assert desk.answer(desk.ask("touch made"), "y")[0] == 0


def test_the_socket_is_private_and_an_open_folder_is_not_trusted(place):
    folder = Path(console_folder(place.env))
    with Desk(place) as desk:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        folder.chmod(0o755)
        assert "mode 0700" in desk.finish(desk.call("touch made"))[1]
    with pytest.raises(AssertionError, match="mode 0700"):
        Desk(place)


def test_each_side_turns_away_another_user(place, monkeypatch):
    with Desk(place, "timeout = 2"):
        monkeypatch.setattr(transport, "peer", lambda _: (1, os.geteuid() + 1))
        assert "another user" in put(question(place), False).remark


def test_the_console_turns_away_a_peer_of_another_user(place, monkeypatch):
    if os.geteuid():
        pytest.skip("only root can be another user")
    with Desk(place), socket.socket(socket.AF_UNIX) as connection:
        monkeypatch.chdir(console_folder(place.env))
        os.chmod(".", 0o711)
        os.chmod(SOCKET, 0o666)
        os.seteuid(65534)
        try:
            connection.connect(SOCKET)
        finally:
            os.seteuid(0)
        assert json.loads(connection.recv(999)) == {
            "note": "the approval console is another user's"
        }


@pytest.mark.parametrize("opens", ["[]", '["unix"]'])
def test_a_confined_command_cannot_put_a_question(place, need, opens):
    need(not sandbox.obstacle(), "the kernel sandbox")
    fields = {"text": "x", "masked": "x", "folder": "/", "values": [], "parts": [], "commands": []}
    probe = place.write(
        place.top / "bin/probe",
        f"""#!{sys.executable}
import json, os, socket
os.chdir({console_folder(place.env)!r})
connection = socket.socket(socket.AF_UNIX)
connection.connect({SOCKET!r})
replies = connection.makefile()
proof = json.loads(replies.readline())["proof"]
try: open(f"proof-{{proof:x}}", "w")
except OSError: pass
connection.sendall({transport.encode(fields)!r})
print("answer:", replies.read())
""",
    )
    probe.chmod(0o755)
    entry = f'[commands.probe]\nsummary = "probes"\nopens = {opens}\n'
    place.write(place.config / "policy.toml", entry)
    with Desk(place, "timeout = 1"):
        assert "nobody answered" in place.run(probe).stdout
        result = place.rosh("-c", "probe", env={"PATH": f"{probe.parent}:{place.env['PATH']}"})
    if opens == "[]":
        assert "PermissionError" in result.stderr
    else:
        assert result.stdout == "answer: \n"


def test_the_console_says_why_it_cannot_start(place):
    assert "needs a terminal" in place.roshctl("approve").stderr
    with Desk(place), pytest.raises(AssertionError, match="already open"):
        Desk(place)
    with pytest.raises(AssertionError, match="unknown key"):
        Desk(place, "timeuot = 1")


def test_both_models_are_called_side_by_side_and_fill_the_preview_as_they_answer(place):
    prose = completion("It makes\x1b[2J a\u202e file.")
    with StandIn(prose, late=True) as model, StandIn(rating(0, 0.6, 0.4), late=True) as rater:
        config = model.explainer("timeout = 99") + rater.classifier("timeout = 99")
        with Desk(place, config, KEY) as desk:
            shell = desk.ask("API_TOKEN=hunter2 touch made")
            desk.wait_until(lambda: model.requests and rater.requests)
            assert "model: waiting" in desk.text and "classifier: waiting" in desk.text
            rater.gate.set()
            desk.wait_for("risk: unsafe")
            assert "model: waiting" in desk.text
            model.gate.set()
            desk.wait_for(r"It makes\x1b[2J a\u202e file.")
            assert desk.answer(shell, "y")[0] == 0
    assert model.requests[0]["body"]["messages"][1]["content"] == "API_TOKEN=*** touch made"
    assert rater.requests[0]["body"]["state"] == {"command": "API_TOKEN=*** touch made"}


def test_the_person_decides_while_one_model_has_failed_and_the_other_is_silent(place):
    with (
        StandIn({}, late=True) as model,
        StandIn((401, {})) as rater,
        Desk(
            place, model.explainer("timeout = 600") + rater.classifier("timeout = 99"), KEY
        ) as desk,
    ):
        shell = desk.ask("touch made")
        desk.wait_for("classifier failed: HTTP 401")
        assert desk.answer(shell, "y")[0] == 0
        desk.wait_for("Waiting for lines")


def test_auto_block_refuses_what_is_unsafe_even_under_a_pattern_and_approves_nothing(place):
    kept = place.write("kept/file")
    with StandIn(rating(1, 0, 0), rating(0, 0, 1)) as rater:
        config = "auto_block_unsafe = true\n" + rater.classifier("timeout = 99")
        with Desk(place, config, KEY) as desk:
            assert "auto_block_unsafe" in desk.finish(desk.call("rm -rf kept"))[1]
            assert rater.requests == []
            shell = desk.ask("touch one")
            desk.wait_for("classifier: safe-ro")
            assert desk.answer(shell, "\ta")[0] == 0
            for line in ("touch two", "mkdir three"):
                assert "auto_block_unsafe" in desk.finish(desk.call(line))[1]
    assert kept.exists() and sorted(os.listdir(place.project)) == ["kept", "one"]


def test_the_shells_arguments_are_shown_and_always_does_not_cover_others(place):
    kept = place.write("kept")
    with Desk(place) as desk:
        shell = desk.ask('rm -f "$1"', "bash", "scrap")
        assert "with $1=scrap" in desk.text
        assert desk.answer(shell, "a")[0] == 0
        shell = desk.ask('rm -f "$1"', "bash", "kept")
        assert "with $1=kept" in desk.text
        status, error = desk.answer(shell, "n")
    assert status == 126 and kept.exists()
    assert error.startswith(f"{REFUSAL}the user refused it\n  also: `rm`")


def test_a_question_rings_counts_down_its_last_seconds_and_an_unasked_line_is_marked(place):
    with Desk(place, "timeout = 30") as desk:
        assert b"\a" not in desk.output
        shell = desk.ask("touch made")
        assert desk.output.count(b"\a") == 1 and " s left" in desk.text
        assert desk.answer(shell, "a")[0] == desk.finish(desk.call("touch made"))[0] == 0
        desk.wait_for(": approved by an earlier `a`")
        assert desk.output.count(b"\a") == 1


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color_takes_the_colour_from_a_question(place, env, coloured):
    with Desk(place, env=env) as desk:
        desk.ask("touch made")
        assert (desk.cells("If you approve")[0].fg != "default") == coloured


def test_a_dumb_terminal_gets_each_question_as_plain_text(place):
    with Desk(place, env={"TERM": "dumb"}) as desk:
        shell = desk.ask("touch 文件")
        assert "not today" in desk.answer(shell, "rnot today\n")[1]
        desk.wait_for("not run, the user refused it")
        shell = desk.call("touch two")
        desk.wait_until(lambda: KEYS in desk.text.partition("1 | touch two")[2])
        assert desk.answer(shell, "y\n")[0] == 0
        assert b"\x1b" not in desk.output
    assert os.listdir(place.project) == ["two"]
