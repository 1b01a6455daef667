import multiprocessing
import os
import pwd
import sys
from types import SimpleNamespace

import pytest

from rosh.repl.history import FileHistory, history_file

UP = "\x1b[A"


def test_history_is_private_and_reaches_the_next_shell(start, place):
    first, second = start(), start()
    first.run("echo one")
    second.run("echo 'two\rrows'")
    first.run(" echo hidden")
    first.run("echo three")
    first.run("echo three")
    assert (place.top / "state_home/rosh/history").stat().st_mode & 0o777 == 0o600
    third = start()
    assert third.run(UP) == ["three"]
    listed = ["    1  echo one", "    2  echo 'two", "       rows'", "    3  echo three"]
    assert third.run("history | head -4") == listed


def test_an_unwritable_folder_is_mentioned_once(start, place):
    prompt = start(XDG_STATE_HOME=str(place.project / "notes.txt"), columns=200)
    assert "history will not be saved" in prompt.run("echo one")[0]
    assert prompt.run("echo two") == ["two"]
    assert prompt.run(UP + UP) == ["one"]


def _write(path, name):
    history = FileHistory(path)
    for number in range(200):
        history.add(f"{name} {number}\n" + "x" * 1000)


def test_shells_that_write_at_once_lose_nothing(tmp_path):
    path = str(tmp_path / "history")
    context = multiprocessing.get_context("fork")
    writers = [context.Process(target=_write, args=(path, name)) for name in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    expected = [f"{name} {number}\n" + "x" * 1000 for name in "abcd" for number in range(200)]
    assert sorted(FileHistory(path).lines()) == sorted(expected)


def test_damaged_bytes_cost_only_their_own_entry(tmp_path):
    path = tmp_path / "history"
    path.write_bytes(b"\tstray\nls\ncat \xff\xfe\n\0\0\0\0\npw")
    FileHistory(str(path)).add("id")
    assert FileHistory(str(path)).lines() == ["ls", "cat \udcff\udcfe", "pw", "id"]
    assert path.stat().st_mode & 0o777 == 0o600


def test_only_the_end_of_a_huge_file_is_read(tmp_path):
    path = tmp_path / "history"
    path.write_text("".join(f"\necho {number:0100}\n\tmore" for number in range(20000)))
    lines = FileHistory(str(path)).lines()
    assert 9000 < len(lines) < 10000
    assert lines == [f"echo {number:0100}\nmore" for number in range(20000 - len(lines), 20000)]


@pytest.mark.parametrize("make", [os.symlink, os.link, lambda _, path: os.mkfifo(path)])
def test_history_is_not_written_through_a_link_or_a_fifo(tmp_path, make, capsys):
    victim = tmp_path / "victim"
    victim.write_text("kept")
    make(victim, tmp_path / "history")
    history = FileHistory(str(tmp_path / "history"))
    history.add("ls")
    assert (history.lines(), victim.read_text()) == (["ls"], "kept")
    assert "history will not be saved" in capsys.readouterr().err


def test_a_locked_account_cannot_move_its_history_by_a_link(tmp_path, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", lambda _: SimpleNamespace(pw_dir=str(tmp_path)))
    assert history_file({}, locked=True) == f"{tmp_path}/.local/state/rosh/history"
    (tmp_path / ".local").symlink_to(tmp_path / "elsewhere")
    assert history_file({}, locked=True) is None


LOCKED = """
import os, pwd
from rosh.policy import layers
layers.SYSTEM_FOLDER, layers.ADMINISTRATOR = {etc!r}, os.getuid()
account = pwd.struct_passwd(("reader", "x", os.getuid(), 0, "", {home!r}, ""))
pwd.getpwuid = lambda _: account
from rosh.cli import main
main()
"""


def test_a_locked_accounts_variables_and_files_choose_nothing(start, place):
    policy = place.write(place.top / "etc/policy.toml", 'locked = true\naudit = "off"\n')
    policy.chmod(0o644)
    policy.parent.chmod(0o755)
    place.write(place.config / "promptrc", "alias mine=pwd\n")
    code = LOCKED.format(etc=str(policy.parent), home=str(place.home))
    prompt = start(argv=(sys.executable, "-I", "-c", code))
    assert prompt.run("alias") == []
    assert (place.home / ".local/state/rosh/history").read_text() == "\nalias"
    assert not (place.top / "state_home/rosh/history").exists()


def test_a_history_that_an_editor_saved_reads_the_same(tmp_path):
    path = tmp_path / "history"
    path.write_bytes("\ufeffls\r\necho 'é\r\n\tb'\r\n".encode())
    assert FileHistory(str(path)).lines() == ["ls", "echo 'é\nb'"]
