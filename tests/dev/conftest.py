import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rosh.run import overlay, sandbox

BIN = Path(sys.executable).parent
NOBODY = 65534
NOTICE = "rosh: note: writes were discarded, and the workspace is unchanged: "


class Bench:
    """One account's home folder with a project in it, and the installed toolchains."""

    notice = NOTICE

    def __init__(self, top, user, need):
        self.top, self.home, self.project = top, top / "home", top / "home" / "my projéct"
        self._user = {"user": user, "group": user, "extra_groups": []} if user else {}
        self._need, self.started = need, []
        self.env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(self.home)}
        self.env |= {"LC_ALL": "C.UTF-8", "npm_config_update_notifier": "false"}
        # Root's yarn would otherwise keep these in /usr/local.
        self.env["YARN_CACHE_FOLDER"] = f"{self.home}/.cache/yarn"
        self.env["YARN_PREFIX"] = f"{self.home}/.yarn"
        rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        if rustup.is_dir():
            self.env |= {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0"}
            self.env["PATH"] += f":{Path.home()}/.cargo/bin"
        # rosh keeps a cache and a log of its own, and tools share ~/.cache with it.
        self.env["XDG_STATE_HOME"] = str(top / "state")
        self.env["TMPDIR"] = str(top)  # takes what the plain runs leave
        self.write({self.home / ".npmrc": "//npm.test/:_authToken=CANARY\n"})
        self.write({".env": "TOKEN=CANARY\n", self.home / ".ssh/id_ed25519": "CANARY\n"})

    def write(self, files):
        for name, text in files.items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if text.startswith("#!"):
                path.chmod(0o755)
        for path in (self.top, *self.top.rglob("*")) if self._user else ():
            os.lchown(path, NOBODY, NOBODY)

    def require(self, *queries):
        """Each is a line that succeeds where a toolchain is installed."""
        for query in queries:
            if self.plain(query)[0] and self._user:
                pytest.skip(f"`{query}` fails for an ordinary user")
            self._need(not self.plain(query)[0], f"`{query}` to work")

    def start(self, *argv):
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | self._user
        options |= {"cwd": self.project, "env": self.env, "text": True, "process_group": 0}
        self.started.append(subprocess.Popen(argv, **options))
        return self.started[-1]

    def start_dev(self, line):
        return self.start(BIN / "rosh", "--policy", "dev", "-c", line)

    def finish(self, child):
        out, err = child.communicate(timeout=300)
        return child.returncode, out, err

    def plain(self, line):
        return self.finish(self.start("/bin/bash", "--norc", "-c", line))

    def dev(self, line):
        return self.finish(self.start_dev(line))

    def snapshot(self):
        """Changes with any file in the home folder or the project, but for rosh's own cache."""
        own = self.home / ".cache/rosh"
        paths = [p for p in (self.home, *self.home.rglob("*")) if not p.is_relative_to(own)]
        stats = {path: path.lstat() for path in paths}
        return {p: (s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats.items()}


@pytest.fixture(params=["this user", "nobody"] if os.geteuid() == 0 else ["this user"])
def bench(request, need):
    """It lies outside /tmp, which an overlay replaces. Root's tests run again as another user."""
    obstacle = sandbox.obstacle() or overlay.obstacle(os.environ["PATH"])
    need(not obstacle, f"an overlay, but {obstacle}")
    user = NOBODY if request.param == "nobody" else None
    top = Path(tempfile.mkdtemp(prefix="rosh-test-", dir="/var/tmp")).resolve()
    made = Bench(top, user, need)
    try:
        if user and made.plain("rosh --version")[0]:
            pytest.skip("only root can read this installation")
        assert made.plain("git init -q")[0] == 0
        assert made.dev("true") == (0, "", "")  # makes the cache's folder
        yield made
    finally:
        for child in made.started:
            with child:
                child.kill()
        shutil.rmtree(top)
