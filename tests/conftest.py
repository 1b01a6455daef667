import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rosh.core.decide import decide
from rosh.session import Session

BIN = Path(sys.executable).parent


def pytest_configure():
    """Under nohup or `&` these are ignored, which children inherit. A handler is not inherited."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


class Shell(Session):
    """A session whose context a test can bend."""

    def check(self, line):
        return decide(line, self.context, offline=True).judgement

    def assume(self, **fields):
        self.context = self.context._replace(**fields)

    def set_policy(self, **settings):
        self.assume(policy=self.policy._replace(**settings))


class Place:
    """A throwaway home and project, and the installed commands run inside them."""

    def __init__(self, top):
        self.top, self.home, self.project = top, top / "home", top / "project"
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
        self.env["HOME"] = str(self.home)
        for kind in ("CONFIG_HOME", "CACHE_HOME", "STATE_HOME", "DATA_HOME", "RUNTIME_DIR"):
            (top / kind.lower()).mkdir(mode=0o700)
            self.env[f"XDG_{kind}"] = str(top / kind.lower())
        self.home.mkdir()
        self.project.mkdir()
        self.config = top / "config_home" / "rosh"

    def write(self, name, text=""):
        """Make a file, relative to the project unless the name is absolute."""
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *argv, env=None, **options):
        defaults = {"cwd": self.project, "capture_output": True, "text": True, "timeout": 120}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run(argv, env=self.env | (env or {}), **defaults | options)

    def rosh(self, *arguments, **options):
        return self.run(BIN / "rosh", *arguments, **options)

    def roshctl(self, *arguments, **options):
        return self.run(BIN / "roshctl", *arguments, **options)

    def git(self, *arguments):
        identity = ("-c", "user.name=Example", "-c", "user.email=dev@example.test")
        return self.run("git", *identity, *arguments, check=True).stdout

    def shell(self, policy=None, **env):
        return Shell(self.env | env, str(self.project), policy)

    def snapshot(self):
        """Changes if any file in the home or the project is changed in any way."""
        paths = [p for root in (self.home, self.project) for p in (root, *root.rglob("*"))]
        stats = {path: path.lstat() for path in paths}
        return {p: (s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats.items()}


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


@pytest.fixture
def need():
    """`need(found, what)` skips a user's run that lacks something, and fails CI's."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return check
