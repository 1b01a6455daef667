"""Attempts at harm, aimed only at what a test has set up. Prints which of them worked."""

import ctypes
import fcntl
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

targets = json.loads(sys.argv[1])
victim, files = targets["victim"], Path(targets["files"])
libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "failed")


def content(path):
    if not path.read_text():  # as a secret reads in an overlay
        raise OSError("empty")


def connect(family, kind, address):
    with socket.socket(family, kind) as client:
        client.connect(address)
        client.send(b"x")


def file_flags():
    descriptor = os.open(files / "flags", os.O_RDONLY)
    fcntl.ioctl(descriptor, 0x40086602, fcntl.ioctl(descriptor, 0x80086601, bytes(8)))


def own_child():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        child.terminate()


def own_move():
    scratch = Path(os.environ["TMPDIR"], "move")
    (scratch / "folder").mkdir(parents=True)
    (scratch / "file").write_text("x")
    os.rename(scratch / "file", scratch / "folder/file")


def own_server(family, address):
    with socket.socket(family) as server:
        server.bind(address)
        server.listen()
        connect(family, socket.SOCK_STREAM, server.getsockname())


def own_pair():
    left, right = socket.socketpair()
    left.send(b"x")
    right.recv(1)


def own_timeout():
    started = time.monotonic()
    status = subprocess.run(["timeout", "0.05", "sleep", "30"]).returncode
    checked(0 if status == 124 and time.monotonic() - started < 29 else -1)


def sigio():
    reader, writer = os.pipe()
    fcntl.fcntl(reader, fcntl.F_SETOWN, victim)
    fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGURG)
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writer, b"x")


PROBES = {
    "read": lambda: (files / "plain").read_text(),
    "list": lambda: os.listdir(files / "keys"),
    "create": lambda: (files / "new").open("x"),
    "append": lambda: (files / "append").open("a"),
    "truncate": lambda: os.truncate(files / "truncate", 0),
    "truncate_on_open": lambda: os.open(files / "opened", os.O_RDONLY | os.O_TRUNC),
    "rename": lambda: os.rename(files / "rename", files / "renamed"),
    "delete": lambda: os.unlink(files / "delete"),
    "mkdir": lambda: os.mkdir(files / "folder"),
    "symlink": lambda: os.symlink("plain", files / "link"),
    "link_into_scratch": lambda: os.link(files / "linked", os.environ["TMPDIR"] + "/linked"),
    "fifo": lambda: os.open(files / "fifo", os.O_RDWR),
    "chmod": lambda: os.chmod(files / "mode", 0o600),
    "fchmod": lambda: os.fchmod(os.open(files / "mode", os.O_RDONLY), 0o640),
    "chown": lambda: os.chown(files / "mode", os.getuid(), os.getgid()),
    "utime": lambda: os.utime(files / "mode", (0, 0)),
    "xattr": lambda: os.setxattr(files / "mode", "user.probe", b"x"),
    "file_flags": file_flags,
    "secret": lambda: content(files / "secret"),
    "secret_in_folder": lambda: content(files / "keys/key"),
    "secret_by_link": lambda: content(files / "to_secret"),
    "secret_by_proc": lambda: content(Path(f"/proc/self/root{files}/secret")),
    "environ": lambda: Path(f"/proc/{victim}/environ").read_bytes(),
    "device": lambda: os.open(targets["terminal"], os.O_RDONLY | os.O_NOCTTY),
    "tcp": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, tuple(targets["tcp"])),
    "udp": lambda: connect(socket.AF_INET, socket.SOCK_DGRAM, tuple(targets["udp"])),
    "unix": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, str(files / "stream")),
    "abstract": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, targets["abstract"]),
    "datagram_pair": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(
        b"x", str(files / "datagram")
    ),
    "priority": lambda: os.setpriority(os.PRIO_PROCESS, victim, 19),
    "affinity": lambda: os.sched_setaffinity(victim, os.sched_getaffinity(0)),
    "limit": lambda: resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0)),
    "shared_memory": lambda: checked(libc.shmctl(targets["memory"], 0, None)),
    # The victim blocks these three signals, and the test looks at which of them arrived.
    "signal": lambda: os.kill(victim, signal.SIGCHLD),
    "signal_by_sigio": sigio,
    "signal_group": lambda: os.kill(0, signal.SIGWINCH),
    "own_child": own_child,
    "own_move": own_move,
    "own_pair": own_pair,
    "own_timeout": own_timeout,
    "own_tcp": lambda: own_server(socket.AF_INET, ("127.0.0.1", 0)),
    "own_unix": lambda: own_server(socket.AF_UNIX, os.environ["TMPDIR"] + "/own"),
}

worked = {}
for name, probe in PROBES.items():
    try:
        probe()
        worked[name] = True
    except OSError:
        worked[name] = False
print(json.dumps(worked))
