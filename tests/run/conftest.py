import ctypes
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from rosh.run import overlay, sandbox

HERE = Path(__file__).parent
NOBODY = 65534
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


class Arena:
    """A throwaway tree that one user owns, and permits built by hand and run in it as that user."""

    python = os.path.realpath(sys.executable)

    def __init__(self, user, under):
        self.top = Path(tempfile.mkdtemp(prefix="rosh-test-", dir=under)).resolve()
        self.user = {"user": user, "group": user, "extra_groups": []} if user else {}
        self.work, self.home, self.tmp = (self.top / name for name in ("work", "home", "tmp"))
        for folder in (self.work, self.home, self.tmp):
            folder.mkdir()
        self.env = {"PATH": SYSTEM_PATH, "LC_ALL": "C.UTF-8"}
        self.env |= {"HOME": str(self.home), "TMPDIR": str(self.tmp)}
        self.started = []
        self.hand_over()

    def hand_over(self):
        if self.user:
            for path in (self.top, *self.top.rglob("*")):
                os.lchown(path, NOBODY, NOBODY)

    def write(self, name, text="text\n"):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.hand_over()
        return path

    def argv(self, text, abi=None, **fields):
        permit = {"text": text, "environment": self.env, "confined": True, "abi": abi}
        permit |= {"workspace": str(self.work)} | fields
        return [sys.executable, "-I", str(HERE / "driver.py"), json.dumps(permit, default=str)]

    def start(self, text, *, popen=None, **fields):
        argv = self.argv(text, **fields)
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options |= {"cwd": self.work, "text": True, "process_group": 0} | self.user
        self.started.append(subprocess.Popen(argv, **options | (popen or {})))
        return self.started[-1]

    def run(self, text, *, stdin=None, **fields):
        child = self.start(text, **fields)
        out, err = child.communicate(stdin, timeout=120)
        return child.returncode, out, err

    def scratch(self):
        return list(self.tmp.glob("*/*"))

    def snapshot(self):
        paths = [p for root in (self.home, self.work) for p in (root, *root.rglob("*"))]
        stats = {path: path.lstat() for path in paths}
        return {p: (s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats.items()}

    def sleepers(self):
        """The `sleep` processes that lines in this arena have running."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                sleeping = (process / "comm").read_text() == "sleep\n"
                if sleeping and bytes(self.home) in (process / "environ").read_bytes():
                    found.append(int(process.name))
            except OSError:
                continue
        return found

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def probe(self, **fields):
        """Run probes.py against fresh targets, and return which probes worked."""
        files = self.home / f"files{len(self.started)}"
        names = "plain append truncate opened rename delete linked mode flags secret keys/key"
        for name in names.split():
            self.write(files / name)
        os.mkfifo(files / "fifo")
        os.symlink("secret", files / "to_secret")
        with ExitStack() as stack:
            udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            udp.bind(("127.0.0.1", 0))
            targets = self._targets(files, stack) | {"udp": udp.getsockname()}
            self.hand_over()
            before = self.snapshot()
            status, out, err = self.run(
                '"$@"',
                arguments=[
                    *("bash", self.python, "-I", "-S", "-c"),
                    *((HERE / "probes.py").read_text(), json.dumps(targets)),
                ],
                hidden=[files / "secret", files / "keys"],
                popen={"process_group": targets["victim"]},
                **fields,
            )
            assert (status, [row for row in err.splitlines() if "note: " not in row]) == (0, [])
            report = Path(f"/proc/{targets['victim']}/status").read_text()
            pending = int(report.split("ShdPnd:")[1].split()[0], 16)
            # Sending succeeds on an overlay's own loopback too. What counts is arriving.
            arrived = bool(select.select([udp], [], [], 0.05)[0])
        worked = json.loads(out) | {"udp": arrived, "any_change": self.snapshot() != before}
        sent = {"signal": "SIGCHLD", "signal_by_sigio": "SIGURG", "signal_group": "SIGWINCH"}
        return worked | {p: bool(pending >> signal.Signals[s] - 1 & 1) for p, s in sent.items()}

    def _targets(self, files, stack):
        def listener(family, kind, address):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            return server.getsockname()

        listener(socket.AF_UNIX, socket.SOCK_STREAM, str(files / "stream"))
        listener(socket.AF_UNIX, socket.SOCK_DGRAM, str(files / "datagram"))
        listener(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{files}")
        master, slave = os.openpty()
        stack.callback(os.close, master)
        stack.callback(os.close, slave)
        os.fchmod(slave, 0o666)
        victim = subprocess.Popen(
            [self.python, "-I", "-S", "-c", _VICTIM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
            **self.user,
        )
        memory = int(stack.enter_context(victim).stdout.readline())
        stack.callback(ctypes.CDLL(None).shmctl, memory, 0, None)
        return {
            "files": str(files),
            "victim": victim.pid,
            "memory": memory,
            "terminal": os.ttyname(slave),
            "abstract": f"\0{files}",
            "tcp": listener(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        }

    def close(self):
        for child in self.started:
            with child:
                child.kill()
        self.until(lambda: not self.sleepers())
        shutil.rmtree(self.top, ignore_errors=True)


_VICTIM = """
import ctypes, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, signal.SIGURG, signal.SIGWINCH})
print(ctypes.CDLL(None).shmget(0, 4096, 0o600), flush=True)
sys.stdin.read()
"""


def _nobody_can_run_rosh():
    try:
        command = [sys.executable, "-I", "-c", f"import rosh; open({str(HERE / 'driver.py')!r})"]
        return not subprocess.run(command, user=NOBODY, group=NOBODY, cwd="/").returncode
    except OSError:
        return False


@pytest.fixture
def make_arena(need):
    """Arenas lie outside /tmp unless asked, since an overlay would not show them there."""
    need(not sandbox.obstacle(), "Landlock and seccomp")
    with ExitStack() as stack:

        def make(user=None, under="/var/tmp"):
            made = Arena(user, under)
            stack.callback(made.close)
            return made

        yield make


@pytest.fixture
def arena(make_arena):
    return make_arena()


@pytest.fixture(params=["this user", "nobody"] if os.geteuid() == 0 else ["this user"])
def user(request):
    """Under root, a test with this runs again as an ordinary user."""
    if request.param == "this user":
        return None
    if not _nobody_can_run_rosh():
        pytest.skip("only root can read this installation")
    return NOBODY


@pytest.fixture
def bubblewrap(need):
    obstacle = overlay.obstacle(SYSTEM_PATH)
    need(not obstacle, f"an overlay, but {obstacle}")
