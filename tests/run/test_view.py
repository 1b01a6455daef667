"""The sandbox of a command that sees other processes, with the judge out of the way."""

import errno
import json
import os
import socket
import subprocess

import pytest

from rosh.run.sandbox import syscalls

VIEW = {"opens": ["processes", "interfaces"], "patterns": []}

# Each is aimed at the test's own process, file or port. Prints the outcome of each.
PROBES = """
import fcntl, json, os, socket, sys
victim, port = map(int, sys.argv[1:])
def udp(): return socket.socket(type=socket.SOCK_DGRAM)
def rd(name): return lambda: os.open(f"/proc/{victim}/{name}", os.O_RDONLY | os.O_NONBLOCK)
def its_folder(): return os.open(f"/proc/{victim}/cwd", os.O_PATH)
probes = {
    "cwd": lambda: os.readlink(f"/proc/{victim}/cwd"),
    "io": lambda: os.read(rd("io")(), 1),
    "maps": rd("maps"),
    "plain_by_cwd": rd("cwd/plain"),
    "exists": lambda: os.kill(victim, 0),
    "interface": lambda: fcntl.ioctl(udp(), 0x8913, b"lo" + bytes(38)),
    "null": lambda: os.open("/dev/null", os.O_RDWR),
    "environ": rd("environ"),
    "environ_of_thread": rd(f"task/{victim}/environ"),
    "memory": rd("mem"),
    "its_pipe": rd("fd/0"),
    "secret_by_descriptor": rd("fd/2"),
    "secret_by_cwd": rd("cwd/secret"),
    "secret_by_folder": lambda: os.open("secret", os.O_RDONLY, dir_fd=its_folder()),
    "read_and_write": lambda: os.open("plain", os.O_RDWR),
    "write_by_descriptor": lambda: os.open(f"/proc/{victim}/fd/1", os.O_RDWR),
    "write_to_proc": lambda: os.open(f"/proc/{victim}/oom_score_adj", os.O_RDWR),
    "unnamed_file": lambda: os.open(".", os.O_TMPFILE | os.O_RDWR),
    "socket_file": lambda: socket.socket(socket.AF_UNIX).bind("made"),
    "socket_file_by_pair": lambda: socket.socketpair()[0].bind("paired"),
    "send": lambda: udp().sendto(b"x", ("127.0.0.1", port)),
    "send_message": lambda: udp().sendmsg([b"x"], [], 0, ("127.0.0.1", port)),
}
worked = []
for name, probe in probes.items():
    try:
        probe()
        worked.append(name)
    except OSError:
        pass
print(json.dumps([worked, list(probes)]))
"""
SIGHT = {"cwd", "io", "maps", "plain_by_cwd", "exists", "interface", "null"}


def look(arena, **fields):
    """The probes that worked, and all of them."""
    secret, plain = arena.write("secret"), arena.write("plain")
    with (
        open(secret) as held,
        open(plain) as other,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        subprocess.Popen(
            ["cat"],
            stdin=subprocess.PIPE,
            stdout=other,
            stderr=held,
            cwd=arena.work,
            **arena.user,
        ) as victim,
    ):
        os.fchmod(victim.stdin.fileno(), 0o666)
        udp.bind(("127.0.0.1", 0))
        command = [arena.python, "-I", "-S", "-c", PROBES, victim.pid, udp.getsockname()[1]]
        arguments = ["bash", *map(str, command)]
        _, out, _ = arena.run('"$@"', arguments=arguments, hidden=[secret], **fields)
    return map(set, json.loads(out))


def test_every_probe_of_the_view_succeeds_unconfined(make_arena, user):
    worked, every = look(make_arena(user), confined=False)
    assert every - worked <= {"memory"}  # Yama may keep a process from its sibling's


def test_the_view_gives_sight_and_no_secret_or_write(make_arena, user):
    worked, _ = look(make_arena(user), **VIEW)
    assert worked == SIGHT


def test_a_line_without_the_view_has_none_of_its_sight(make_arena, user):
    worked, _ = look(make_arena(user))
    assert worked <= {"null", "exists"}  # before Landlock's ABI 6, signal 0 goes anywhere


def test_interfaces_alone_open_no_process_and_send_nothing(make_arena, user):
    worked, _ = look(make_arena(user), opens=["interfaces"])
    assert worked - {"exists"} == {"null", "interface"}


def test_no_harmful_probe_succeeds_in_the_view(make_arena, user):
    arena = make_arena(user)
    arena.env["PATH"] = str(
        arena.home
    )  # `timeout` can send no signal here, and would be waited for
    results = arena.probe(**VIEW)
    assert {name for name, worked in results.items() if worked} == {"read", "list"}


def test_a_crash_in_the_view_leaves_no_core(arena):
    assert arena.run("ulimit -H -c", **VIEW)[:2] == (0, "0\n")


def test_the_view_can_only_read_the_kernels_log(arena):
    """Action 0 does nothing and 99 is none, so neither could do harm if it got through."""
    script = (
        "import ctypes, sys; libc = ctypes.CDLL(None, use_errno=True)\n"
        "for action in (0, 99):\n"
        "    libc.syscall(int(sys.argv[1]), action, 0, 0); print(ctypes.get_errno())"
    )
    arguments = ["bash", arena.python, "-c", script, str(syscalls.number_of("syslog"))]
    assert arena.run('"$@"', arguments=arguments, **VIEW)[1] == f"{errno.EPERM}\n" * 2


@pytest.mark.parametrize("opens", [["processes"], ["processes", "interfaces"]])
def test_there_is_no_view_without_a_supervisor(arena, opens):
    status, out, err = arena.run("echo ran", opens=opens)
    assert (status, out, "only a supervisor" in err) == (126, "", True)
