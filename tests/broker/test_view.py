"""Looking at other processes. The process that is looked at is the test's own."""

import shutil
import subprocess
import sys
import uuid

import pytest

from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.run import sandbox

# It serves a port, holds a deleted file, a secret and a pipe, and waits for its input to end.
HOLDER = """
import os, socket, sys
server = socket.create_server(("127.0.0.1", 0))
os.dup2(os.open("gone.log", os.O_RDONLY), 20), os.unlink("gone.log")
os.dup2(os.open(".env", os.O_RDONLY), 21)
reader, writer = os.pipe()
os.write(writer, b"CANARY"), os.dup2(reader, 22), os.close(writer)
os.dup2(os.memfd_create("key"), 23), os.write(23, b"CANARY")
print(server.getsockname()[1], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def holder(place, need):
    """Fills in a line with the process and its port."""
    need(not sandbox.system().supervisor_obstacle(), "a supervisor")
    place.env["PATH"] += ":/usr/sbin:/sbin"
    place.write("gone.log", "last words\n")
    place.write(".env", "TOKEN=CANARY\n")
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"TOKEN": "CANARY"}}
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=place.project, **options) as process:
        port = process.stdout.readline().decode().strip()
        place.write("app.pid", f"{process.pid}\n")
        yield lambda line: line.replace("PID", str(process.pid)).replace("PORT", port)


@pytest.mark.parametrize(
    "line",
    [
        "lsof -nP -ti :PORT || echo free",
        "lsof -nP -p $(cat app.pid) | grep -c 'gone.log (deleted)'",
        "lsof -nP -a -p PID +L1 | grep gone",
        "ss -tlnp | grep -o 'pid=PID,fd=[0-9]*'",
        "ss -Htlnp src 127.0.0.1:PORT",
        "netstat -tlnp 2>/dev/null | grep ':PORT '",
        "netstat -i | cut -d' ' -f1",
        "ifconfig lo | head -2",
        "fuser PORT/tcp 2>/dev/null",
        "fuser .env 2>/dev/null",
        "pidof $(readlink /proc/PID/exe) | grep -ow PID",
        "pidstat -d -p PID | tail -1 | awk '{ print $(NF - 4) < 0 }'",
        "pmap PID | tail -3",
        "pwdx PID",
        "ps -o exe,netns,rchars,trs -p PID",
        "ps -oexe -p PID",
        "ps -p PID -o $(echo exe)",
        "ps v -p PID | awk '{ print $6 }'",
        "ps -lp PID | awk '{ print $11 }'",
        "pgrep --ns PID --nslist net | grep -x PID",
        'pstree -N net | grep -o "^.$(stat -Lc %i /proc/PID/ns/net)"',
        "lsfd -p PID -o NAME | grep gone",
        "lsns -n -p PID -o NS,TYPE",
        "dmesg 2>/dev/null | head -3; echo ${PIPESTATUS[1]}",
        "dmesg -S 2>/dev/null | head -3; echo ${PIPESTATUS[1]}",
        "kill -0 PID && echo alive",
        "timeout 60 bash -c 'kill -0 $(cat app.pid) && echo alive'",
        "sleep .5 & kill -0 %1 && kill -0 $$ && wait; kill -0 $! 2>/dev/null; echo $?; kill -l 9",
        "readlink /proc/PID/cwd /proc/PID/exe",
        "pid=$(cat app.pid); ls -l /proc/$pid/fd | grep -o '> .*'",
        "ls -l /proc/PID | grep -o 'cwd -> .*'",
        "cd /proc/PID && grep syscw io",
        "for p in /proc/$(cat app.pid); do readlink $p/cwd; done",
        'find /proc/[0-9]*/fd -lname "$PWD/gone*" 2>/dev/null | sort',
        "cat /proc/PID/fd/20 /proc/PID/cwd/app.pid",
        "echo in | cat /proc/PID/fd/20 - <(echo more)",
    ],
)
def test_the_answer_about_another_process_is_bashs(place, holder, need, line):
    program = line.split()[0]
    if program.isalpha() and program not in ("for", "cd"):
        need(shutil.which(program, path=place.env["PATH"]), program)
    ours, plain = place.rosh("-c", holder(line)), place.run("bash", "-c", holder(line))
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, "")
    assert plain.stdout not in ("", "free\n")


@pytest.mark.parametrize(
    "path", ["environ", "task/PID/environ", "mem", "fd/21", "fd/22", "fd/23", "cwd/.env"]
)
@pytest.mark.parametrize("line", ["cat /proc/PID/io /proc/PID/PATH", "cat /proc/PID/$(echo PATH)"])
def test_the_view_opens_no_secret(place, holder, line, path):
    result = place.rosh("-c", holder(line.replace("PATH", path)))
    assert result.returncode in (1, 126)
    assert "rosh: " in result.stderr
    assert "CANARY" not in result.stdout + result.stderr


@pytest.mark.parametrize("line", ["ps aux", "ps -ef", "ps -fu alice", "ps -C sleep -o lstart"])
def test_ps_needs_no_broker_for_public_columns(place, line):
    needs = decide(line, load_context(place.env, str(place.project), None)).judgement.needs
    assert (needs.brokered, needs.notes) == ([], [])


def test_ps_says_that_it_leaves_out_variables(place, holder):
    result = place.rosh("-c", holder("ps eww -p PID"))
    assert "TOKEN" not in result.stdout
    assert "note: `ps` left out other processes' variables" in result.stderr


def test_pgrep_does_not_find_its_pattern_in_roshs_own_arguments(place):
    result = place.rosh("-c", f"pgrep -f absent-{uuid.uuid4()}")
    assert (result.returncode, result.stdout) == (1, "")


def test_a_signal_reaches_a_command_in_the_view(place, holder):
    line = "timeout --foreground --preserve-status 1 tail -f /proc/PID/fd/20; echo $?"
    assert place.rosh("-c", holder(line)).stdout.endswith("143\n")


def test_a_line_in_an_overlay_sees_its_own_processes_and_says_so(place, holder, overlaid):
    line = "python3 -c 1; sleep 1 & kill -0 $! && lsof -nP -ti :PORT"
    result = place.rosh("--policy", "dev", "-c", holder(line))
    assert (result.returncode, result.stdout) == (1, "")
    assert "note: `lsof` could not see outside the line" in result.stderr


def test_without_a_supervisor_there_is_no_view_and_a_note(place, holder, capfd):
    shell = place.shell()
    shell.assume(no_supervisor=lambda: "it is missing")
    assert shell.carry(holder("pwdx PID")).result.status == 1
    assert "`pwdx` could not see outside the line, since it is missing" in capfd.readouterr().err
