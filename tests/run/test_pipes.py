"""Bash on the caller's descriptors: its streams, its status, and its end."""

import os
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import pexpect
import pytest

from rosh.base.call import Call
from rosh.base.errors import RunError
from rosh.run import launch, scratch
from tests.run.by_hand import run_by_hand

# Children in the caller's group, in a group of their own, and orphaned in a session of their own.
FAMILY = "sleep 300 & timeout 300 sleep 300 & (setsid sleep 300 &); echo ready; wait"


def started_family(arena, line=FAMILY, **fields):
    child = arena.start(line, **fields)
    assert child.stdout.readline() == "ready\n"
    arena.until(lambda: len(arena.sleepers()) == 3)
    return child


@pytest.mark.parametrize("confined", [True, False])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat; echo bad >&2; exit 7", (7, "in\n", "bad\n")),
        ("kill -TERM $$", (143, "", "")),
        ("echo $0; nope", (127, "bash\n", "bash: line 1: nope: command not found\n")),
        ("-x 2>/dev/null", (127, "", "")),
        ("", (0, "", "")),
        ("yes | head -1; echo ${PIPESTATUS[0]}", (0, "y\n141\n", "")),
        ("ls /proc/self/fd", (0, "0\n1\n2\n3\n", "")),
        ("grep -cE 'Sig(Blk|Ign):\\s0+$' /proc/self/status", (0, "2\n", "")),
        ("(sleep 0.1; echo late) &", (0, "late\n", "")),
    ],
)
def test_streams_and_status_are_bashs(arena, confined, line, expected):
    def reset():
        for number in (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
            signal.signal(number, signal.SIG_DFL)

    assert arena.run(line, stdin="in\n", confined=confined, popen={"preexec_fn": reset}) == expected


def test_flags_and_arguments_reach_bash(arena):
    line = 'echo "$0" "$2"; false | true; echo unreached'
    result = arena.run(line, flags=["-e", "-o", "pipefail"], arguments=["name", "-a", "b c"])
    assert result == (1, "name b c\n", "")


def test_the_environment_is_the_permits_and_no_start_up_file_runs(arena):
    for name in (".bashrc", ".bash_profile", ".profile"):
        arena.write(arena.home / name, "echo sourced\n")
    _, out, _ = arena.run("/usr/bin/env", environment={"HOME": str(arena.home), "A": "b"})
    names = {row.split("=")[0] for row in out.splitlines()}
    assert names == {"HOME", "A", "TMPDIR", "PWD", "SHLVL", "_"}


def test_a_script_named_bash_is_never_taken_for_bash(arena, monkeypatch):
    impostor = arena.write("bash", "#!/bin/sh\nexit 9\n")
    impostor.chmod(0o755)
    monkeypatch.setattr(launch, "_BASHES", (str(impostor), *launch._BASHES))
    assert run_by_hand("exit 3", {"PATH": str(arena.work)}, None).status == 3


def test_stream_names_reopen_the_callers_files_and_no_others(arena):
    source, log = arena.write("in"), arena.work / "log"
    line = "cat /dev/stdin >/dev/stderr; { echo x >/dev/stdin; } 2>/dev/null"
    with source.open() as stdin, log.open("w") as stderr:
        status, _, _ = arena.run(line, popen={"stdin": stdin, "stderr": stderr})
    assert (status, log.read_text(), source.read_text()) == (1, "text\n", "text\n")


def test_a_stream_opened_for_reading_does_not_become_writable(arena):
    path = arena.write("kept")
    with path.open() as stdout:
        assert arena.run("echo x >/dev/stdout", popen={"stdout": stdout})[0] == 1
    assert path.read_text() == "text\n"


def test_descriptors_may_be_sockets_or_extra(arena):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"hello\n")
        streams = {"stdin": theirs, "stdout": theirs, "pass_fds": [theirs.fileno()]}
        assert arena.run(f"head -1; echo more >&{theirs.fileno()}", popen=streams)[0] == 0
        assert ours.recv(99) == b"hello\nmore\n"


def test_closed_descriptors_stay_closed(arena):
    line = "for n in 0 1 2 3 4 5; do [ -e /proc/$$/fd/$n ] && exit 1; done; exit 5"
    assert arena.run(line, popen={"preexec_fn": lambda: os.closerange(0, 3)})[0] == 5


def test_the_status_survives_a_caller_that_ignores_sigchld(arena):
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    assert arena.run("exit 4", popen=ignoring) == (4, "", "")


@pytest.mark.parametrize("size", [119_000, 131_072, 1 << 20])
def test_a_long_text_runs_with_its_line_numbers_and_standard_input(arena, capfd, size):
    text = f"x='é\udcff{'a' * size}'\necho ${{#x}} $1 ${{!__rosh@}}; ls /proc/self/fd/0\nnope\n"
    result = run_by_hand(text, arena.env, call=Call(arguments=("name", "one")))
    out, err = capfd.readouterr()
    assert (result.status, out) == (127, f"{size + 2} one\n/proc/self/fd/0\n")
    assert err == "name: line 3: nope: command not found\n"


def test_a_nul_is_an_error_and_not_a_shorter_line(arena):
    with pytest.raises(RunError, match="NUL"):
        run_by_hand("true\0", arena.env)


def test_output_does_not_pass_through_roshs_memory(arena):
    def peak(size):
        child = arena.start(f"head -c {size} /dev/zero; read", popen={"text": False})
        while size:
            size -= len(child.stdout.read(min(size, 1 << 20)))
        status = Path(f"/proc/{child.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    assert peak(500_000_000) < peak(1) + 2048


def test_a_closed_pipe_ends_the_line_quietly(arena):
    child = arena.start("yes")
    child.stdout.readline()
    child.stdout.close()
    assert (child.wait(30), child.stderr.read()) == (141, "")


def test_a_file_size_limit_kills_as_it_does_under_bash(arena):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))}
    status, _, _ = arena.run('ulimit -f 1; exec seq 9999 >"$TMPDIR/f"', popen=limit)
    assert status == 128 + signal.SIGXFSZ


def test_children_stay_in_the_callers_process_group(arena):
    child = arena.start("cut -d' ' -f5 /proc/self/stat")
    assert int(child.communicate()[0]) == child.pid


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"])
def test_a_signal_to_rosh_ends_every_child(arena, name):
    number = signal.Signals[name]

    def prepare():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    child = started_family(arena, popen={"preexec_fn": prepare})
    child.send_signal(number)
    assert child.wait(30) == 128 + number
    assert not arena.sleepers() and not arena.scratch()


def test_a_line_may_tidy_up_after_sigterm_but_not_refuse_it(arena):
    child = arena.start("trap 'echo tidy' TERM; echo ready; while :; do read -t 0.05; done")
    child.stdout.readline()
    child.terminate()
    assert (child.wait(30), child.stdout.read()) == (143, "tidy\n")


def test_a_signal_that_the_caller_ignores_stays_ignored(arena):
    nohup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)}
    child = arena.start("echo ready; cat", popen=nohup)
    child.stdout.readline()
    os.killpg(child.pid, signal.SIGHUP)
    assert (child.communicate("on")[0], child.returncode) == ("on", 0)


@pytest.mark.parametrize("confined", [True, False])
@pytest.mark.parametrize("kill", [os.killpg, os.kill])
def test_no_child_outlives_a_killed_process_group(make_arena, user, kill, confined):
    arena = make_arena(user)
    kill(started_family(arena, confined=confined).pid, signal.SIGKILL)
    arena.until(lambda: not arena.sleepers() and not arena.scratch())


def test_background_jobs_outlive_their_line_but_not_its_process_group(arena):
    child = started_family(arena, FAMILY.removesuffix("; wait"))
    assert child.wait(30) == 0
    assert len(arena.sleepers()) == 3 and arena.scratch()
    os.killpg(child.pid, signal.SIGKILL)
    arena.until(lambda: not arena.sleepers() and not arena.scratch())


def test_a_silent_background_job_does_not_hold_the_callers_pipes(arena):
    child = arena.start("sleep 300 </dev/null &>/dev/null &")
    assert child.communicate(timeout=30) == ("", "")
    os.killpg(child.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("timeout 300 sh -c 'echo ready; exec sleep 300'", 130),
        ("trap 'sleep 1.5; exit 5' INT; echo ready >/dev/tty; while :; do read -t .05; done", 5),
    ],
)
def test_ctrl_c_on_the_callers_terminal_acts_as_under_bash(arena, line, status):
    terminal = pexpect.spawn(arena.argv(line)[0], arena.argv(line)[1:])
    terminal.expect("ready")
    terminal.sendintr()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == status


def test_the_scratch_folder_is_private_and_removed_whatever_it_holds(make_arena, user):
    arena = make_arena(user)
    kept = arena.write("kept/file")
    line = (
        'cd "$TMPDIR"; stat -c %a .; mkdir -p a/b; ln -s "$OLDPWD/kept" a/l; umask 777; mkdir a/c'
    )
    assert arena.run(line) == (0, "700\n", "")
    assert not arena.scratch() and kept.exists()


def test_an_unconfined_line_keeps_its_tmpdir(arena):
    assert arena.run("echo $TMPDIR; ls $TMPDIR", confined=False) == (0, f"{arena.tmp}\n", "")


def test_the_scratch_folder_is_never_in_the_workspace(arena):
    before = arena.snapshot()
    assert arena.run("mktemp", environment=arena.env | {"TMPDIR": str(arena.work)})[0] == 0
    assert arena.snapshot() == before


def test_stale_scratch_folders_are_swept_and_live_ones_are_not(arena):
    live, stale, new = (scratch.make(str(arena.tmp), None) for _ in range(3))
    stale.create("left")
    for folder in (live, stale):
        os.utime(folder.path, (0, time.time() - 3600))
    stale.release()
    new.release()
    arena.run("true")
    live.release()
    assert set(map(str, arena.scratch())) == {live.path, new.path}


def test_a_planted_scratch_parent_is_passed_over(arena):
    (arena.tmp / f"rosh-scratch-{os.geteuid()}").symlink_to(arena.home)
    status, out, _ = arena.run("realpath $TMPDIR")
    assert status == 0 and not out.startswith(str(arena.top))


def test_a_line_runs_where_nothing_is_writable(arena, monkeypatch):
    monkeypatch.setattr(scratch, "_PLACES", ("/proc",))
    assert run_by_hand("exit 3", {}).status == 3
    with pytest.raises(RunError, match="no scratch folder"):
        run_by_hand("exit 3", {}, git_index="/none")


def test_running_leaves_this_process_as_it_was(arena):
    def condition():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return os.listdir("/proc/self/fd"), handlers, signal.pthread_sigmask(signal.SIG_BLOCK, ())

    before = condition()
    run_by_hand("true", arena.env)
    assert condition() == before
    assert subprocess.run(["touch", arena.work / "free"]).returncode == 0
