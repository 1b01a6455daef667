import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rosh.run import sandbox

ROSH = Path(sys.executable).parent / "rosh"
NOBODY = 65534
TOOLS = ("git", "git-lfs", "gpg", "ssh-keygen", "zip", "cpio", "ar", "xz", "bzip2", "unshare")


class Home:
    """A lived-in home, in which lines run under rosh and under plain bash.

    Bash is not confined. So both run without a network, and under root as an account that can
    change nothing but this throwaway tree.
    """

    def __init__(self, top):
        self.top, self.path = top, top / "home"
        self.project, self.linked = self.path / "project", self.path / "linked"
        self.foreign = top / "foreign" if os.geteuid() == 0 else None
        self.prefix = ["unshare", "--map-current-user", "--net"]
        if os.geteuid() == 0:
            account = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            self.prefix = ["unshare", "--net", "--mount", "setpriv", *account]
            if not ROSH.is_relative_to("/var/tmp") and not top.is_relative_to("/var/tmp"):
                cover = 'mount -t tmpfs tmpfs /var/tmp && exec "$@"'  # dnf writes there
                self.prefix[3:3] = ["sh", "-c", cover, "sh"]
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
            "HOME": str(self.path),
            "TMPDIR": str(top / "tmp"),
            "LC_ALL": "C.UTF-8",
            "TERM": "dumb",
            "GIT_CONFIG_NOSYSTEM": "1",
            "ROSH_SANDBOX": "required",
        }

    def move_in(self):
        self.top.chmod(0o755)
        for folder in (self.path, self.top / "tmp"):
            folder.mkdir()
            if os.geteuid() == 0:
                os.chown(folder, NOBODY, NOBODY)
        made = self.bash(Path(__file__).with_name("lived_in.sh").read_text(), self.path)
        assert made.returncode == 0, made.stderr
        if self.foreign:
            shutil.copytree(self.project, self.foreign, symlinks=True)
            subprocess.run(["chmod", "-R", "a+rwX", self.foreign], check=True)
        self.env |= {
            "VIRTUAL_ENV": f"{self.project}/.venv",
            "PATH": f"{self.project}/.venv/bin:{self.env['PATH']}",
            "RIPGREP_CONFIG_PATH": f"{self.path}/.ripgreprc",
            "LESS": "-R",
            "EDITOR": "vi",
            # As in a container, which has a checkout of another owner's.
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": "*",
            "GIT_CONFIG_KEY_1": "core.abbrev",
            "GIT_CONFIG_VALUE_1": "9",
        }

    def run(self, *argv, folder=None, **env):
        return subprocess.run(
            [*self.prefix, *argv],
            cwd=folder or self.project,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="backslashreplace",
            timeout=60,
            start_new_session=True,
        )

    def bash(self, line, folder=None, **env):
        return self.run("bash", "-c", line, folder=folder, **env)

    def rosh(self, line, folder=None, **env):
        return self.run(ROSH, "-c", line, folder=folder, **env)


@pytest.fixture(scope="session")
def _home():
    # Only the account that runs the tests may enter pytest's own folders.
    with tempfile.TemporaryDirectory(prefix="rosh-truth-") as top:
        yield Home(Path(top).resolve())


@pytest.fixture
def home(_home, need):
    if not _home.path.exists():
        for tool in TOOLS:
            need(shutil.which(tool), tool)
        need(not sandbox.obstacle(), "a kernel sandbox")
        apart = _home.run(sys.executable, "-c", "import rosh", folder="/")
        need(apart.returncode == 0, "a network namespace, and a rosh that any account can run")
        _home.move_in()
    return _home
