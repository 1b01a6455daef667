"""The PTY runner, with the judge out of the way."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rosh.run import sandbox
from tests.screen import Screen

RUNNER = """
import os, sys
from rosh.base.process import finish
from rosh.run import run, sandbox
from rosh.run.permit import Permit, Restrictions, Streams
restrictions = None if sandbox.obstacle() else Restrictions()
permit = Permit(sys.argv[1], os.getcwd(), dict(os.environ), restrictions)
finish("rosh", lambda: run(permit, Streams(terminal=True)).status)
"""


def argv(line):
    return [sys.executable, "-I", "-c", RUNNER, line]


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until_gone(*pids):
    deadline = time.monotonic() + 60
    while any(map(alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("line", "output", "status"),
    [
        ("test -t 0 && test -t 1 && test -t 2 && echo yes", b"yes\r\n", 0),
        ("echo out; echo err >/dev/stderr; exit 7", b"out\r\nerr\r\n", 7),
        ("kill -TERM $$", b"", 143),
        (r"printf '\xff\0\e[31m'", b"\xff\0\x1b[31m", 0),
        ("yes | head -1", b"y\r\n", 0),
        ("cat; cat; echo end", b"end\r\n", 0),
        ("echo late > >(sleep 0.05; cat)", b"late\r\n", 0),
        (
            "grep -E 'Sig(Blk|Ign)' /proc/self/status | cut -f2 | cut -c9- | uniq",
            b"00000000\r\n",
            0,
        ),
        ("ls /proc/self/fd | xargs", b"0 1 2 3\r\n", 0),
    ],
)
def test_a_line_gets_a_terminal_and_rosh_adds_nothing(place, line, output, status):
    result = place.run(*argv(line), text=False)
    assert (result.stdout, result.stderr, result.returncode) == (output, b"", status)


def test_piped_input_reaches_the_line_unedited(place):
    data = bytes(range(256)) * 100
    assert place.run(*argv("wc -c"), input=data, text=False).stdout == b"25600\r\n"


def test_no_output_is_lost_at_the_end(place):
    result = place.run(*argv("seq 200000"))
    assert result.stdout.split() == [str(number) for number in range(1, 200001)]


def test_the_line_is_confined(place, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")
    result = place.run(*argv("echo x > made"))
    assert "Permission denied" in result.stdout
    assert not (place.project / "made").exists()


def test_a_failure_to_start_is_reported_in_words(place):
    code = RUNNER.replace("os.getcwd()", "'/no/such'")
    result = place.run(sys.executable, "-c", code, "pwd")
    assert result.returncode == 126
    assert result.stderr.startswith("rosh: nothing was run: cannot enter /no/such")


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)]
)
def test_nothing_outlives_rosh(place, number, status):
    line = "trap '' HUP TERM; timeout 600 sleep 600 & echo $$ $! $TMPDIR; wait"
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "env": place.env}
    with subprocess.Popen(argv(line), text=True, **options) as process:
        bash, timeout, *scratch = process.stdout.readline().split()
        process.send_signal(number)
        assert process.wait(60) == status
    wait_until_gone(bash, timeout)
    deadline = time.monotonic() + 60
    while any(map(os.path.exists, scratch)):
        assert time.monotonic() < deadline


def test_a_background_command_ends_with_its_line(place):
    result = place.run(*argv("sleep 600 & echo $!"))
    assert not alive(int(result.stdout))


def test_a_closed_pipe_ends_the_line_quietly(place):
    result = place.run("bash", "-c", '"$@" | head -1; echo ${PIPESTATUS[0]}', "-", *argv("yes"))
    assert (result.stdout, result.stderr) == ("y\n141\n", "")


def test_keys_and_the_window_size_reach_the_line(place):
    line = "stty size; read -r x; echo got $x; stty size"
    with Screen(argv(line), place.env, place.project, 20, 70) as screen:
        screen.wait_for_row("20 70")
        screen.resize(15, 50)
        screen.enter("ax\x7fb")
        assert screen.wait_for_exit() == 0
        assert b"got ab\r\n15 50\r\n" in screen.output


@pytest.mark.parametrize("command", ["", "timeout 600"])
def test_ctrl_c_reaches_every_group_of_the_line(place, command):
    # Until timeout has begun to wait, it answers a signal with an exit, after which bash goes on.
    waiting = "until grep -q sleeping /proc/$PPID/status; do :; done"
    line = f"{command} bash -c '{waiting}; echo ready; exec sleep 600'; echo after"
    with Screen(argv(line), place.env, place.project) as screen:
        screen.wait_for_row("ready")
        screen.send("\x03")
        assert screen.wait_for_exit() == 130


def test_ctrl_z_hands_the_terminal_to_the_callers_shell(place):
    script = place.write("runner.py", RUNNER)
    with Screen(["bash", "--norc"], place.env | {"PS1": "outer$ "}, place.project) as screen:
        screen.enter(f"{sys.executable} {script} 'echo ready; read x; echo got $x'")
        screen.wait_for_row("ready")
        screen.send("\x1a")
        screen.wait_for("Stopped")
        screen.enter("fg")
        screen.enter("back")
        screen.wait_for_row("got back")
