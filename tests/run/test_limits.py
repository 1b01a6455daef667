"""Memory, processes, scratch space and time. Each line here is harmless if its limit fails."""

import os
import shutil
import subprocess
import sys

import pytest

from rosh.run import sandbox
from rosh.run.limits import machine
from tests.conftest import BIN

LIMITS = 'memory = "100M"\nprocesses = 30\nscratch = "20M"\n'


@pytest.fixture
def limited(place, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")

    def run(line, *options, limits=LIMITS, base="readonly", **env):
        rules = '[rules]\n"python3 *" = "allow"\n"hog *" = "allow"\n' if base == "readonly" else ""
        policy = place.write(place.top / "p.toml", f'extends = "{base}"\n{rules}[limits]\n{limits}')
        done = place.rosh("--policy", policy, *options, "-c", line, env=env)
        return done.returncode, done.stdout + done.stderr

    return run


def script(place, code):
    place.write("hog.py", f"import mmap, os, tempfile, time\nM = 1 << 20\n{code}\n")
    return "python3 hog.py; echo survived"


@pytest.mark.parametrize("options", [(), ("--pty",)])
@pytest.mark.parametrize(
    ("line", "status", "named"),
    [
        ("head -c 600M /dev/zero | tail | sleep 20", 137, "memory = 100M"),
        ("for i in {1..60}; do sleep 20 & done; wait", 137, "processes = 30"),
        ("yes | head -c 60M | tac | sleep 20", 137, "scratch = 20M"),
        ("timeout 20 sleep 20", 124, "seconds = 1.5"),
    ],
)
def test_past_a_limit_the_whole_line_ends_with_a_note(limited, options, line, status, named):
    limits = LIMITS + ("seconds = 1.5" if status == 124 else "")
    code, said = limited(f"{line}; echo survived", *options, limits=limits)
    assert code == status
    assert said.startswith("rosh: note: ") and named in said and said.count("\n") == 1


HOLDERS = {
    "a memfd": ("memory", "f = os.memfd_create('m')\nfor _ in range(200): os.write(f, bytes(M))"),
    "shared memory": ("memory", "m = mmap.mmap(-1, 200 * M)\nwhile m.read(M): pass"),
    "several processes": ("memory", "os.fork(); os.fork(); kept = b'x' * (40 * M)"),
    "a daemon": ("memory", "if not os.fork():\n os.setsid()\n if os.fork(): os._exit(0)\n"
                 " kept = b'x' * (200 * M)"),
    "a deleted file": ("scratch", "f = tempfile.TemporaryFile(); f.write(bytes(40 * M))"),
    "empty files": ("scratch", "for _ in range(6000): os.close(tempfile.mkstemp()[0])"),
    "a closed folder": ("scratch", "os.mkdir(d := os.environ['TMPDIR'] + '/d', 0o300)\n"
                        "open(d + '/f', 'wb').write(bytes(40 * M))"),
    "deep folders": ("scratch", "os.makedirs(os.environ['TMPDIR'] + '/d' * 300)"),
}  # fmt: skip


@pytest.mark.parametrize("holder", HOLDERS)
def test_what_a_line_holds_counts_wherever_it_is(place, limited, holder):
    name, code = HOLDERS[holder]
    status, said = limited(script(place, f"{code}\ntime.sleep(20)"))
    assert status == 137 and name in said and "survived" not in said


@pytest.mark.parametrize(
    "code",
    [
        "kept = b'x' * (40 * M); os.fork(); os.fork()",
        "kept = mmap.mmap(-1, 8000 * M, mmap.MAP_PRIVATE)",
        "f = tempfile.TemporaryFile(); f.truncate(900 * M)",
        "import threading\nfor _ in range(60): threading.Timer(0.3, int).start()",
        "os.chdir(os.environ['TMPDIR']); open('f', 'wb').write(bytes(9 * M))\n"
        "for n in range(5): os.link('f', str(n))",
    ],
)
def test_what_is_shared_or_only_reserved_does_not_count(place, limited, code):
    assert limited(script(place, f"{code}\ntime.sleep(0.4)")) == (0, "survived\n")


@pytest.mark.parametrize(
    ("base", "holder"),
    [("readonly", "a memfd"), ("readonly", "a closed folder"), ("dev", "a deleted file")],
)
def test_limits_need_no_root(make_arena, user, bubblewrap, base, holder):
    arena, (name, code) = make_arena(user), HOLDERS[holder]
    policy = f'extends = "{base}"\n[rules]\n"python3 *" = "allow"\n[limits]\n{LIMITS}'
    line = script(arena, f"{code}\ntime.sleep(20)")
    command = [BIN / "rosh", "--policy", arena.write("p.toml", policy), "-c", line]
    options = {"cwd": arena.work, "env": arena.env, "capture_output": True, "text": True}
    done = subprocess.run(command, **options | arena.user)
    assert done.returncode == 137 and f"({name} = " in done.stderr


def test_a_line_that_forks_in_every_process_is_ended_whole(place, limited):
    code = "for _ in range(8): os.fork()\ntime.sleep(20)"  # 256 processes at most
    status, said = limited(script(place, code), limits="processes = 30")
    assert status == 137 and "processes = 30" in said


def test_scratch_files_on_a_tmpfs_count_as_memory(place, limited, need):
    need(machine.is_in_memory("/dev/shm"), "a tmpfs at /dev/shm")
    line = script(
        place, "f = tempfile.TemporaryFile()\nfor _ in range(50): f.write(bytes(M))\ntime.sleep(20)"
    )
    status, said = limited(line, limits='memory = "40M"', TMPDIR="/dev/shm")
    assert status == 137 and "memory = 40M" in said


@pytest.mark.parametrize("target", ["big", "/tmp/big", "/dev/shm/big"])
def test_an_overlays_writes_count_as_scratch(place, limited, bubblewrap, target):
    line = script(place, f"open({target!r}, 'wb').write(bytes(40 * M))\ntime.sleep(20)")
    status, said = limited(line, base="dev")
    assert status == 137 and "scratch = 20M" in said


def test_an_overlays_writes_count_once(place, limited, bubblewrap):
    place.write("there", "x" * (30 << 20))
    status, said = limited(
        script(place, "open('f', 'wb').write(bytes(15 * M))\ntime.sleep(0.4)"), base="dev"
    )
    assert status == 0 and "survived" in said


def test_background_jobs_are_counted_before_rosh_leaves(limited):
    status, said = limited("for i in {1..40}; do sleep 20 & done")
    assert status == 137 and "processes = 30" in said


def test_a_background_job_ends_at_the_lines_time_limit(limited):
    assert limited("(sleep 20; echo survived) &", limits="seconds = 1") == (0, "")


@pytest.mark.parametrize(
    "command", ["node -e 'setTimeout(() => {}, 300)'", "go env GOOS", "java -version"]
)
def test_runtimes_that_reserve_much_start_under_a_memory_limit(place, limited, need, command):
    program, arguments = command.split(" ", 1)
    path = need(shutil.which(program), program)
    place.write(place.home / "bin/hog", f"#!/bin/sh\nexec {path} {arguments}\n").chmod(0o755)
    search = f"{place.home}/bin:{place.env['PATH']}"
    status, said = limited("hog", limits='memory = "200M"\nprocesses = 10', PATH=search)
    assert status == 0 and "limit" not in said


def test_a_project_can_lower_a_limit_and_not_raise_one(place, limited):
    place.write(".rosh.toml", "[limits]\nseconds = 0.2\n")
    assert limited("sleep 20", limits="seconds = 60")[0] == 124
    place.write(".rosh.toml", "[limits]\nseconds = 60\n")
    assert limited("sleep 20", limits="seconds = 0.2")[0] == 124


def test_a_job_that_outlives_a_line_on_a_terminal_gets_a_note(limited):
    status, said = limited("sleep 20 &", "--pty")
    assert status == 0 and said.startswith("rosh: note: what the line left running was ended")


@pytest.mark.parametrize("options", [(), ("--pty",)])
@pytest.mark.parametrize(
    ("job", "notes"), [("sleep 20 &", 1), ("sleep 0.1 & wait", 0), ("cat <(true)", 0)]
)
def test_a_job_that_ends_with_an_overlay_gets_one_note(limited, bubblewrap, options, job, notes):
    status, said = limited(f"python3 -c pass; {job}", *options, base="dev")
    assert (status, said.count("left running was ended"), said.count("\n")) == (0, notes, notes)


def test_a_line_that_ends_before_the_first_look_never_loads_the_meter(place):
    code = "import rosh.run.limits as m; m._SHORTEST_PAUSE = 60; from rosh.cli import main; main()"
    done = place.run(sys.executable, "-I", "-X", "importtime", "-c", code, "-c", "ls | head -1")
    assert done.returncode == 0 and "rosh.run.limits\n" in done.stderr
    assert "meter" not in done.stderr and "family" not in done.stderr


def test_the_defaults_follow_the_tightest_cgroup_above(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    for folder, memory, pids in ((inner, "max", "200"), (tmp_path, str(400 << 20), "max")):
        (folder / "memory.max").write_text(memory + "\n")
        (folder / "pids.max").write_text(pids + "\n")
    monkeypatch.setattr(machine, "cgroups", lambda _: [inner, tmp_path])
    wanted = {"memory": 300 << 20, "processes": 100, "scratch": 300 << 20, "seconds": float("inf")}
    assert machine.defaults(None) == wanted


@pytest.fixture
def own_cgroup():
    """A cgroup of version 2 below the one that the tests are in, with a leaf for rosh."""
    top = f"{next(machine.cgroups(), '/nonexistent')}/rosh-test-{os.getpid()}"
    try:
        os.mkdir(top)
    except OSError as error:
        pytest.skip(f"no cgroup can be made here: {error}")
    os.mkdir(f"{top}/main")
    yield top
    os.rmdir(f"{top}/main")
    os.rmdir(top)


def in_cgroup(place, top, line, limits):
    policy = place.write(place.top / "p.toml", f'extends = "readonly"\n[limits]\n{limits}')
    enter = 'echo $$ >"$0/main/cgroup.procs" && exec "$@"'
    return place.run("sh", "-c", enter, top, BIN / "rosh", "--policy", policy, "-c", line)


@pytest.mark.parametrize("delegated", [True, False])
def test_a_line_gets_a_cgroup_only_where_one_is_delegated(place, own_cgroup, delegated):
    if delegated:
        os.setxattr(own_cgroup, "user.delegate", b"1")
    done = in_cgroup(
        place, own_cgroup, "sleep 1; grep ^0: /proc/self/cgroup; sleep 20", "seconds = 2"
    )
    assert done.returncode == 124
    assert ("/rosh-line-" in done.stdout) == delegated and "/rosh-test-" in done.stdout
    assert [entry.name for entry in os.scandir(own_cgroup) if entry.is_dir()] == ["main"]


def test_a_delegated_cgroup_is_given_the_memory_limit(place, own_cgroup):
    with open(f"{own_cgroup}/cgroup.controllers") as offered:
        if "memory" not in offered.read().split():
            pytest.skip("a new cgroup of version 2 gets no memory controller here")
    os.setxattr(own_cgroup, "user.delegate", b"1")
    line = f"sleep 1; cat {own_cgroup}/rosh-line-$PPID/memory.max"
    assert in_cgroup(place, own_cgroup, line, 'memory = "100M"').stdout == f"{100 << 20}\n"
