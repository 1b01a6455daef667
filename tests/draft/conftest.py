import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from rosh.draft import holder
from rosh.run import overlay, sandbox

BIN = Path(sys.executable).parent
NOBODY = 65534
START = """git init -q -b main . && mkdir src && echo one >src/a.py && echo two >src/b.py &&
    echo top >top && printf '*.log\\n/build/\\n' >.gitignore && git add . && git commit -qm first"""


class Desk:
    """One account's repository, with an agent's lines in a draft and a person's beside them."""

    def __init__(self, top, user, cache):
        self.top, self.home, self.project = top, top / "home", top / "home" / "my projéct"
        self._user = {"user": user, "group": user, "extra_groups": []} if user else {}
        self.env = {"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin", "HOME": str(self.home)}
        self.env |= {"LC_ALL": "C.UTF-8", "XDG_RUNTIME_DIR": str(top)}
        self.project.mkdir(parents=True)
        shutil.copytree(cache, self.home / ".cache")
        (self.home / ".gitconfig").write_text("[user]\nname = Example\nemail = dev@example.test\n")
        for path in (top, *top.rglob("*")) if user else ():
            os.lchown(path, user, user)
        self.started = []

    def start(self, *argv, env=None, **options):
        settings = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | self._user
        settings |= {"cwd": self.project, "env": self.env | (env or {}), "process_group": 0}
        settings |= {"errors": "surrogateescape"}
        self.started.append(subprocess.Popen(argv, **settings | options))
        return self.started[-1]

    def run(self, *argv, **options):
        child = self.start(*argv, **options)
        out, err = child.communicate(timeout=120)
        return child.returncode, out, err

    def person(self, line, **options):
        """Run a line in plain bash, which must succeed, and give its output."""
        status, out, err = self.run("bash", "-c", line, **options)
        assert status == 0, err
        return out

    def start_line(self, line, **options):
        return self.start(BIN / "rosh", "--policy", "draft", "-c", line, **options)

    def line(self, line, **options):
        return self.run(BIN / "rosh", "--policy", "draft", "-c", line, **options)

    def agent(self, line, **options):
        """Run a line in the draft, which must succeed, and give its output."""
        status, out, err = self.line(line, **options)
        assert status == 0, err
        return out

    def ctl(self, *arguments, **options):
        return self.run(BIN / "roshctl", "draft", *arguments, **options)

    def stat(self):
        """The paths that `diff --stat` names."""
        return [
            row.partition("|")[0].strip() for row in self.ctl("diff", "--stat")[1].splitlines()
        ][:-1]

    def tree(self, top=None):
        """Each path outside .git, with its mode and its content."""
        found, top = {}, top or self.project
        for folder, folders, files in os.walk(top):
            folders[:] = set(folders) - {".git"}
            for path in (Path(folder, name) for name in folders + files):
                content = (
                    os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                )
                found[str(path.relative_to(top))] = (oct(path.lstat().st_mode), content)
        return found

    def drafts(self):
        return [str(path) for path in self.top.glob("**/rosh/drafts/*/[!.]*")]

    def close_drafts(self):
        """As a restart of the machine does."""
        for folder in self.drafts():
            holder.stop(folder)

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """A ~/.cache with the checked policy files, which else each test would pay for."""
    home = tmp_path_factory.mktemp("warm")
    line = "echo; cat a; sed 1d a; git status; rm a; mkdir a; mv a b; tee a; ls; grep a; python3 a"
    check = [BIN / "roshctl", "check", "--policy", "draft", line]
    subprocess.run(check, env={"HOME": home, "PATH": os.defpath}, cwd=home, capture_output=True)
    return home / ".cache"


@pytest.fixture
def make_desk(need, warm_cache):
    obstacle = sandbox.obstacle() or overlay.obstacle(os.environ["PATH"])
    need(not obstacle, f"an overlay, but {obstacle}")
    made = []

    def make(user=None, under="/var/tmp"):
        top = Path(tempfile.mkdtemp(prefix="rosh-test-", dir=under)).resolve()
        desk = Desk(top, user, warm_cache)
        made.append(desk)
        if user and desk.run("bash", "-c", "rosh --version")[0]:
            pytest.skip("only root can read this installation")
        desk.person(START)
        return desk

    yield make
    for desk in made:
        desk.close_drafts()
        for child in desk.started:
            with child:
                child.kill()
        subprocess.run(["chmod", "-R", "u+rwX", desk.top])
        shutil.rmtree(desk.top)


@pytest.fixture
def desk(make_desk):
    """As an ordinary user where the tests run as root, since that has fewer rights to spare."""
    return make_desk(NOBODY if os.geteuid() == 0 else None)


@pytest.fixture(params=["this user", "nobody"] if os.geteuid() == 0 else ["this user"])
def any_desk(request, make_desk):
    return make_desk(NOBODY if request.param == "nobody" else None)
