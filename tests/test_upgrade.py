"""What people set up with a release keeps working when this checkout is installed over it."""

import json
import subprocess
import sys

import pytest

from tests.machine import CHECKOUT, PREFIX, PYTHON, Machine, check_possible
from tests.screen import Screen

RELEASES = ["f32c22b"]
OWNER, GUEST = "rosh-owner", "rosh-guest"
CONFIG = f"/home/{OWNER}/.config/rosh"
CLIENTS = ("pi", "opencode", "gemini", "claude")
ENTRY = 'summary = "greets"\noperands = ["TEXT..."]\nallows = ["greet you"]\n'


def install(source, folder):
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, "--constraint", source / "requirements.lock", source], check=True)
    subprocess.run(["chmod", "-R", "a+rX,go-w", folder], check=True)


@pytest.fixture(params=RELEASES)
def released(request, need, tmp_path):
    """A virtual environment that holds a release."""
    check_possible(need)
    archive = subprocess.run(["git", "archive", request.param], cwd=CHECKOUT, capture_output=True)
    need(archive.returncode == 0, "the repository's history")
    (tmp_path / "source").mkdir()
    subprocess.run(["tar", "-xC", tmp_path / "source"], input=archive.stdout, check=True)
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    install(tmp_path / "source", tmp_path / "venv")
    return tmp_path / "venv"


class Owner:
    """An ordinary account that uses rosh for itself and its agents."""

    def __init__(self, machine):
        self._machine = machine
        self._as = ("runuser", "-u", OWNER, "--", "env", f"--chdir=/home/{OWNER}", "TERM=dumb")

    def run(self, *argv, **options):
        return self._machine.run(*self._as, *argv, **options)

    def rosh(self, line):
        return self.run(f"{PREFIX}/bin/rosh", "-c", line)

    def roshctl(self, *arguments):
        return self.run(f"{PREFIX}/bin/roshctl", *arguments, check=True).stdout

    def type_at_the_prompt(self, line, answer):
        argv = [*self._machine.enter, *self._as, f"{PREFIX}/bin/rosh"]
        with Screen(argv, self._machine.env, "/", 30, 100) as screen:
            screen.wait_until(lambda: screen.current.endswith("$"), "a prompt")
            screen.send(f"{line}\r")
            screen.wait_until(lambda: answer in screen.rows, answer)


def test_all_that_a_release_stored_works_after_an_upgrade_in_place(released):
    with Machine(released) as machine:
        owner = Owner(machine)
        for name in (OWNER, GUEST):
            machine.add_account(name)
        machine.write(f"{CONFIG}/policy.toml", 'format = 1\ncatalogue = "mine"\n', OWNER)
        machine.write(f"{CONFIG}/mine/greet.toml", ENTRY, OWNER)
        machine.write(f"{CONFIG}/config.toml", 'format = 1\nlanguage = "zh"\n', OWNER)
        machine.write(f"{CONFIG}/promptrc", "alias hail='echo hailed'\n", OWNER)
        owner.roshctl("policy", "deny", "tac *")
        owner.type_at_the_prompt("echo typed before", "typed before")
        for client in CLIENTS:
            owner.roshctl("setup", client, "--write")
        machine.set_up(GUEST, "--downloads")
        machine.start_sshd()
        assert machine.ssh(GUEST, "echo before").stdout == "before\n"

        install(CHECKOUT, released)
        assert not list(released.glob("lib/*/site-packages/rosh/hints.py"))

        assert machine.ssh(GUEST, "echo after").stdout == "after\n"
        assert machine.ssh(GUEST, "touch made").returncode == 126
        assert machine.ssh(GUEST, input="echo piped\n").stdout == "piped\n"
        assert "denied by the policy" in owner.rosh("tac /etc/hostname").stderr
        assert owner.roshctl("check", "greet you").startswith("allow")
        assert json.loads(owner.roshctl("explain", "--json", "ls"))["language"] == "zh"
        log = map(json.loads, owner.roshctl("log", "--json").splitlines())
        assert {"echo typed before", "tac /etc/hostname"} <= {record["line"] for record in log}
        owner.type_at_the_prompt("hail", "hailed")
        owner.type_at_the_prompt("history", "    1  echo typed before")
        for shell in ("pi/rosh", "opencode/rosh", "gemini/bash", "claude/bash"):
            assert owner.run(f"{CONFIG}/clients/{shell}", "-c", "echo ok").stdout == "ok\n"
            assert owner.run(f"{CONFIG}/clients/{shell}", "-c", "touch made").returncode == 126

        for client in CLIENTS:
            owner.roshctl("setup", client, "--undo")
        assert not list(machine.path(f"{CONFIG}/clients").glob("*/*"))
        assert not machine.path(f"/home/{OWNER}/.claude/settings.json").exists()
        machine.roshctl("setup", "login", GUEST, "--undo", check=True)
        assert machine.shell_of(GUEST) == "/bin/bash"
