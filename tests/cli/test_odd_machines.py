"""Machines in an unusual state, where a person needs a shell most."""

import json
import os
import socket
import sys
from pathlib import Path

import pytest

from rosh import audit
from rosh.review.answer import SOCKET, console_folder
from rosh.run import overlay
from rosh.run.overlay import bubblewrap
from tests.conftest import BIN
from tests.review.desk import Desk


@pytest.mark.parametrize("arguments", [("-c", "ls"), ()])
def test_on_macos_rosh_says_that_it_needs_linux(place, arguments):
    code = "from rosh.cli import main; import sys; sys.platform = 'darwin'; main()"
    done = place.run(sys.executable, "-I", "-c", code, *arguments, input="ls\n")
    assert done.returncode == 126 and "needs Linux" in done.stderr and "container" in done.stderr


@pytest.fixture
def with_full_tmpdir(place, need):
    """Runs a command in a mount namespace of its own, where TMPDIR is a tiny, full tmpfs."""
    need(not place.run("unshare", "-rm", "true").returncode, "mount namespaces")
    (full := place.top / "full").mkdir()
    fill = 'mount -t tmpfs -o size=64k none "$TMPDIR" && { yes >"$TMPDIR/f" 2>&-; exec "$@"; }'
    unshare = ("unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", fill, "sh")
    return lambda *argv: place.run(*unshare, *argv, env={"TMPDIR": str(full)})


def test_a_full_tmpdir_stops_no_line_that_keeps_its_state(with_full_tmpdir):
    code = (
        "import os; from rosh.session import Session; s = Session(os.environ, os.getcwd());"
        "s.track(); s.carry('cd /usr'); s.carry('pwd')"
    )
    done = with_full_tmpdir(sys.executable, "-c", code)
    assert (done.stdout, done.stderr) == ("/usr\n", "")


def test_a_full_tmpdir_stops_no_overlay(with_full_tmpdir, place, need):
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    done = with_full_tmpdir(BIN / "rosh", "--policy", "dev", "-c", "python3 -c 'print(1)'")
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_when_every_place_is_full_the_path_is_named(with_full_tmpdir, place):
    code = (
        "import os; from rosh.run import scratch; scratch._PLACES = ();"
        "scratch.make(os.environ['TMPDIR'], None).create('f', b'x')"
    )
    said = with_full_tmpdir(sys.executable, "-c", code).stderr
    assert f"{place.top}/full/" in said and "(No space left on device)" in said


def test_syslog_may_listen_on_a_stream(place, monkeypatch):
    monkeypatch.chdir(place.top)
    monkeypatch.setattr(audit, "SYSLOG", "syslog")
    shell = place.shell()
    shell.set_policy(syslog=True, audit="required")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("syslog")
        listener.listen()
        assert shell.clear(shell.decide("ls")).permit
        with listener.accept()[0] as connection:
            message = connection.recv(65536)
    assert json.loads(message.partition(b": ")[2][:-1])["line"] == "ls" and message[-1] == 0


def test_the_systems_bubblewrap_is_found_from_a_workspace_that_holds_it(place, monkeypatch):
    program = place.write("bin/bwrap")
    program.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "SYSTEM_FOLDERS", ())
    assert bubblewrap.find(str(program.parent), str(place.project)) is None
    monkeypatch.setattr(bubblewrap, "SYSTEM_FOLDERS", (str(program.parent),))
    assert bubblewrap.find("", str(place.project)) == str(program)


@pytest.mark.parametrize("with_its_folder", [False, True])
def test_a_console_whose_socket_is_deleted_makes_a_new_one(place, with_its_folder):
    path = Path(console_folder(place.env), SOCKET)
    with Desk(place) as desk:
        place.run("rm", "-r", path.parent if with_its_folder else path, check=True)
        desk.wait_until(path.exists, "a new socket")
        assert desk.answer(desk.ask("touch made"), "y") == (0, "")
