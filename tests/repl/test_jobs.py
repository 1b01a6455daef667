"""Commands on the terminal: colours, pagers, signals and stopped jobs."""

import json
import os
import shutil
import signal
import termios
import time
from pathlib import Path

import pytest

from tests.conftest import BIN

LONG = "".join(f"row {number}\n" for number in range(1, 201))


def processes(folder):
    """The name, by process, of everything but rosh that runs in a folder."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            name = (process / "comm").read_text().strip()
            if (process / "cwd").readlink() == folder and not name.startswith("python"):
                found[int(process.name)] = name
        except OSError:
            continue
    return found


def pid_of(prompt, place, name):
    prompt.wait_until(lambda: name in processes(place.project).values(), name)
    return next(pid for pid, found in processes(place.project).items() if found == name)


def wait_for_pager(prompt, place, row):
    """less misses a signal that comes after it has drawn the screen and before it reads a key."""
    prompt.wait_for_row(row)
    status = Path(f"/proc/{pid_of(prompt, place, 'less')}/status")
    prompt.wait_until(lambda: "State:\tS" in status.read_text(), "less to wait for a key")


@pytest.fixture
def long_file(place, need):
    need(shutil.which("less"), "less")
    place.write("long.txt", LONG)


def test_commands_print_in_colour(repository, prompt, place):
    prompt.run("ls")
    assert prompt.cells("src")[0].fg == "blue"
    prompt.run("grep lph notes.txt")
    assert prompt.cells("lph")[0].fg == "red"
    place.write("README.md", "changed\n")
    prompt.run("git diff")
    assert prompt.cells("+changed")[0].fg == "green"


def test_output_without_a_newline_is_not_overwritten(prompt):
    assert prompt.run("printf abc") == ["abc"]
    assert prompt.run("printf '%0100d' 0") == ["0" * 100]
    assert prompt.run(r"printf 'abc\n\e[0m'") == ["abc"]


def test_less_pages_and_follows_a_resize(long_file, prompt, place):
    prompt.enter("less long.txt")
    wait_for_pager(prompt, place, "row 29")
    prompt.resize(40, 100)
    prompt.wait_for_row("row 39")
    prompt.press("q")
    assert "row 1" not in prompt.rows


def test_git_log_uses_the_pager_only_for_long_output(repository, long_file, prompt, place):
    assert prompt.run("git log --format=%s") == ["First"]
    place.git("commit", "-q", "--allow-empty", "-m", LONG)
    prompt.enter("git log")
    prompt.wait_until(lambda: prompt.current == ":")
    prompt.send("G")
    prompt.wait_for("row 200")
    prompt.press("q")


def test_man_uses_the_pager(long_file, confined, prompt, place, need):
    need(shutil.which("man"), "man")
    place.write("tool.1", ".TH TOOL 1\n.SH NAME\ntool\n.nf\n" + LONG)
    prompt.enter("man -l tool.1")
    prompt.wait_for("Manual page tool.1")
    prompt.press("q")
    assert prompt.current.endswith("readonly $")


def test_rosh_c_never_starts_a_pager(repository, long_file, start, place):
    place.git("commit", "-q", "--allow-empty", "-m", LONG)
    screen = start("--pty", "-c", "git log; tty", wait=False, PAGER="less", GIT_PAGER="less")
    assert screen.wait_for_exit() == 0
    assert "    row 200" in screen.rows
    assert "/dev/pts/" in screen.text


def test_a_policy_can_ask_for_a_terminal_on_every_line(place):
    assert place.rosh("-c", "test -t 1").returncode == 1
    place.write(place.config / "policy.toml", 'pty = "always"\n')
    assert place.rosh("-c", "test -t 1").returncode == 0


@pytest.mark.parametrize("line", ["less long.txt", "cat long.txt | less", "git log"])
def test_the_pager_cannot_run_or_save_even_without_a_sandbox(
    repository, long_file, start, place, line
):
    place.git("commit", "-q", "--allow-empty", "-m", LONG)
    touch = f"touch {place.project}/escaped"
    keys = place.write(place.top / ".lesskey", f"#env\nLESSSECURE=\nLESSOPEN=|{touch} %s\n")
    hostile = {"LESSOPEN": f"|{touch} %s", "LESS": "-Oescaped", "LESSKEYIN": str(keys)}
    hostile |= {"LESSSECURE_ALLOW": "shell,pipe,edit,logfile", "LESSHISTFILE": "escaped"}
    hostile |= dict.fromkeys(("EDITOR", "VISUAL", "LESSEDIT", "PAGER", "GIT_PAGER"), touch)
    prompt = start(ROSH_SANDBOX="off", **hostile)
    before = place.snapshot()
    prompt.enter(line)
    prompt.wait_for("row 20")
    for key in ("!", "|", "v", ":e"):
        prompt.send(key)
        prompt.wait_for("Command not available")
        prompt.send("\r")
        prompt.wait_until(lambda: "Command not available" not in prompt.current)
        prompt.send("R")
        prompt.wait_until(lambda: "Command not available" not in prompt.text)
    prompt.send("s")
    prompt.wait_until(lambda: "RETURN" in prompt.current or "log file:" in prompt.current)
    prompt.press("escaped\r\rq" if "log file:" in prompt.current else "\rq")
    assert place.snapshot() == before


def test_more_cannot_start_a_shell_or_an_editor(long_file, confined, start, place, need):
    need(shutil.which("more"), "more")
    editor = place.write("editor", "#!/bin/sh\necho ESCAPED\n")
    editor.chmod(0o755)
    prompt = start(SHELL="/bin/sh", EDITOR=str(editor), VISUAL=str(editor))
    prompt.enter("more long.txt")
    for keys in ("!echo escaped | tr a-z A-Z\r", "v", "q"):
        prompt.wait_until(lambda: "--More--" in prompt.current)
        since = len(prompt.output)
        prompt.send(keys)
        prompt.wait_until(lambda since=since: len(prompt.output) > since)
    prompt.ready(since)
    assert b"ESCAPED" not in prompt.output


def test_top_runs_and_cannot_save_its_settings(confined, prompt, place, need):
    need(shutil.which("top"), "top")
    prompt.enter("top")
    prompt.wait_for("load average")
    prompt.send("W")
    prompt.wait_for("Failed")
    assert not list(place.top.rglob("*toprc"))
    prompt.press("q")
    assert prompt.run("echo $?") == ["0"]


def test_ctrl_c_stops_the_command_and_not_rosh(prompt, place):
    prompt.enter("cd src; tail -f ../notes.txt; exit")
    prompt.wait_for_row("beta")
    with (place.project / "notes.txt").open("a") as file:
        file.write("gamma\n")
    prompt.wait_for_row("gamma")
    prompt.press("\x03")
    assert prompt.current == "~/project/src readonly [130] $"


def test_ctrl_c_in_a_pager_is_the_pagers(long_file, prompt):
    prompt.enter("less long.txt")
    prompt.wait_for_row("row 29")
    prompt.send("F")
    prompt.wait_for("Waiting for data")
    prompt.send("\x03")
    prompt.wait_until(lambda: "Waiting for data" not in prompt.text)
    prompt.send("g")
    prompt.wait_for_row("row 1")
    prompt.press("q")


def test_ctrl_z_stops_a_job_and_fg_continues_it(long_file, prompt, place):
    prompt.enter("less long.txt")
    prompt.wait_for_row("row 29")
    prompt.press("\x1a")
    assert "row 29" not in prompt.rows
    assert prompt.current.endswith("[148] $")
    prompt.enter("timeout 600 sleep 600")
    sleep = pid_of(prompt, place, "sleep")
    prompt.press("\x1a")
    assert ") T " in Path(f"/proc/{sleep}/stat").read_text()
    listed = ["[1]-  Stopped  less long.txt", "[2]+  Stopped  timeout 600 sleep 600"]
    assert prompt.run("jobs") == listed
    prompt.enter("fg %1")
    prompt.wait_for_row("row 29")
    prompt.press("q")
    assert prompt.run("kill %2; jobs") == []
    assert processes(place.project) == {}
    assert prompt.run("fg") == ["rosh: no job is stopped"]
    records = map(json.loads, place.roshctl("log", "--json").stdout.splitlines())
    assert [record["status"] for record in records] == [0, 128 + signal.SIGKILL]


@pytest.mark.parametrize("ending", ["exit", "hang-up", "kill"])
def test_stopped_jobs_end_with_rosh(prompt, place, ending):
    prompt.enter("sleep 600")
    pid_of(prompt, place, "sleep")
    prompt.press("\x1a")
    if ending == "exit":
        assert "there are stopped jobs" in prompt.run("exit")[0]
        prompt.send("\x04")
        prompt.wait_for_exit()
    elif ending == "kill":
        prompt.child.kill(signal.SIGKILL)
    else:
        prompt.child.ptyproc.fileobj.close()
    deadline = time.monotonic() + 60
    while processes(place.project) or prompt.child.isalive():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_hang_up_ends_a_running_command(prompt, place):
    prompt.enter("nohup sleep 600 >/dev/null")
    pid_of(prompt, place, "sleep")
    prompt.child.ptyproc.fileobj.close()
    assert prompt.child.wait() == 129
    assert processes(place.project) == {}


def test_a_stopped_line_gives_its_status_but_not_its_folder(prompt):
    prompt.enter("cd src; echo asking; read -r x; stty size; false")
    prompt.wait_for_row("asking")
    prompt.press("\x1a")
    prompt.resize(25, 90)
    prompt.send("fg\r\r")
    prompt.wait_for_row("25 90")
    prompt.wait_until(lambda: prompt.current == "~/project readonly [1] $")


def test_a_background_command_ends_with_its_line_and_rosh_says_so(prompt, place):
    assert "note: what the line left running was ended" in prompt.run("sleep 600 &")[-1]
    assert processes(place.project) == {}


@pytest.mark.parametrize("notes", ["true", "false"])
def test_a_continued_job_has_notes_only_if_the_policy_wants_them(start, place, notes):
    place.write(place.config / "policy.toml", f"notes = {notes}")
    prompt = start()
    prompt.enter("sleep 600 & echo asking; read -r x; false")
    prompt.wait_for_row("asking")
    prompt.press("\x1a")
    prompt.send("fg\r\r")
    prompt.wait_until(lambda: prompt.current.endswith("[1] $"))
    assert any("rosh: note:" in row for row in prompt.rows) is (notes == "true")


def test_the_terminal_is_restored_after_a_child_dies_in_raw_mode(long_file, start, place):
    prompt = start(argv=("bash", "-c", '"$0"; echo left; read', BIN / "rosh"))
    prompt.enter("less long.txt")
    prompt.wait_for_row("row 29")
    os.kill(pid_of(prompt, place, "less"), signal.SIGKILL)
    prompt.wait_until(lambda: prompt.current.endswith("[137] $"))
    assert "row 20" not in prompt.rows
    prompt.run(r"printf '\e[?25l\e[31m\e[2;5r\e[9H'")
    assert prompt.run("seq 8") == list("12345678")
    assert not prompt.display.cursor.hidden
    prompt.enter("exit")
    prompt.wait_for_row("left")
    assert prompt.modes[3] & termios.ICANON
    assert prompt.modes[3] & termios.ECHO
