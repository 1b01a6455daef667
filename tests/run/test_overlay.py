"""The throwaway overlay. test_sandbox.py aims its probes from inside one, too."""

import os
import signal
import socket

import pytest

from rosh.base.call import Call, State
from rosh.base.errors import RunError
from rosh.run import overlay
from rosh.run.overlay.bubblewrap import fault
from rosh.run.overlay.plan import remove_secret
from tests.run.by_hand import OVERLAID, run_by_hand

OVERLAY = {"opens": ["overlay"]}
NOTICE = "rosh: note: writes were discarded, and the workspace is unchanged: "


@pytest.fixture
def arena(make_arena, user, bubblewrap):
    made = make_arena(user)
    made.write("src/deep/old")
    made.write("top")
    return made


@pytest.mark.parametrize("under", ["/var/tmp", "/tmp"])
def test_writes_work_and_then_vanish(make_arena, user, bubblewrap, under):
    arena = make_arena(user, under)
    arena.write("src/old")
    arena.write(arena.home / "cache/entry")
    before = arena.snapshot()
    line = """set -e; echo 'echo built' >tool; chmod +x tool; ./tool; touch -d 2001-01-01 tool
        echo more >>src/old; cat src/old; rm -r src; echo cached >~/cache/entry; cat ~/cache/entry
        mkdir -p ~/new/cache/deep; mktemp -d >/dev/null"""
    layers = [arena.home / "cache", arena.home / "new/cache"]
    status, out, err = arena.run(line, layers=layers, **OVERLAY)
    assert (status, out, err) == (0, "built\ntext\nmore\ncached\n", NOTICE + "src, tool\n")
    assert arena.snapshot() == before and not arena.scratch()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("cat top src/deep/old", ""),
        ("mkdir -p $(printf 'a/%.0s' {1..600})", "a"),
        ("mkdir /tmp/a; touch /tmp/a/a /dev/shm/b ~/cache/c", ""),
        ("echo x >/tmp/notes; touch top /tmp/lock", "top, /tmp/notes"),
        ("echo A=1 >src/deep/.env", "src/deep/.env"),
        ("touch src/deep/t; rm src/deep/t; : <>top", ""),
        ("echo edit >src/deep/old", "src/deep/old"),
        ("chmod 700 src/deep", "src/deep"),
        ("mv top moved", "moved, top"),
        ("touch a b c d", "a, b, c and more"),
        ("touch $'\\e[2J\\n'", "\\x1b[2J\\n"),
    ],
)
def test_one_line_says_when_writes_were_discarded(arena, line, named):
    secret = arena.write("src/deep/.env")
    status, _, err = arena.run(line, hidden=[secret], layers=[arena.home / "cache"], **OVERLAY)
    assert (status, err) == (0, named and f"{NOTICE}{named}\n")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("touch a b c; echo edit >top", "top, a, b and more"),
        ("mkdir -p out src/__pycache__; touch out/a src/__pycache__/b.pyc", ""),
        ("mkdir .tool; echo '*' >.tool/.gitignore; touch .tool/state", ""),
        ("mkdir new; touch new/a.pyc", ""),
        ("git status -s >/dev/null", ""),
        ("git branch other; touch a", "a, .git"),
    ],
)
def test_the_note_names_tracked_files_first_and_no_ignored_ones(arena, line, named):
    arena.write(".gitignore", "/out/\n__pycache__\n*.pyc\n")
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first"
    assert arena.run(commit, confined=False) == (0, "", "")
    assert arena.run(line, **OVERLAY) == (0, "", named and f"{NOTICE}{named}\n")


def test_an_edit_from_outside_is_not_called_a_discarded_write(arena):
    child = arena.start("cat top; read", **OVERLAY)
    child.stdout.readline()
    arena.write("draft", "edited\n").replace(arena.work / "top")
    assert child.communicate("\n") == ("", "")


def test_nothing_outside_the_layers_is_writable(arena):
    arena.write(arena.home / "file")
    before = arena.snapshot()
    line = 'for f in ~/file ~/new ../beside; do echo x >"$f" && echo "$f"; done'
    assert arena.run(line, layers=[arena.home / "missing"], **OVERLAY)[:2] == (1, "")
    assert arena.snapshot() == before and not (arena.top / "beside").exists()


def test_secrets_in_the_layers_are_unreadable(arena):
    hidden = [arena.write(name, "CANARY") for name in (".env", arena.home / "cache/token")]
    hidden.append(arena.write("src/keys/key", "CANARY").parent)
    line = """chmod 644 .env; ln .env twin; mv .env moved; mv src elsewhere; umount .env
        cat .env twin moved ~/cache/token */keys/key; grep -r CANARY . ~; cat top"""
    assert arena.run(line, hidden=hidden, layers=[arena.home / "cache"], **OVERLAY)[1] == "text\n"


def test_a_secret_is_missing_where_it_can_be_removed_and_else_unreadable(arena):
    names = [".env", arena.home / ".npmrc", "sealed/.env", arena.top / "outside"]
    hidden = [arena.write(name, "CANARY") for name in names]
    (arena.work / "sealed").chmod(0o555)
    before = arena.snapshot()
    fields = {"hidden": hidden, "layers": [arena.home / "missing"], **OVERLAY}
    _, out, err = arena.run('cat "$@"', arguments=["bash", *hidden], **fields)
    causes = [row.rpartition(": ")[2] for row in err.splitlines()]
    assert (out, causes) == ("", 2 * ["No such file or directory"] + 2 * ["Permission denied"])
    assert arena.snapshot() == before
    (arena.work / "sealed").chmod(0o755)


def test_a_secret_that_no_overlay_covers_is_never_deleted(tmp_path):
    secret = tmp_path / ".env"
    secret.write_text("precious")
    with pytest.raises(OSError, match="no overlay covers"):
        remove_secret(str(secret), tmp_path.stat().st_dev)
    assert secret.read_text() == "precious"


def test_thousands_of_secrets_do_not_stop_a_line(arena):
    hidden = [arena.work / f"{number}.key" for number in range(1500)]
    for path in hidden:
        path.write_text("CANARY")
    assert arena.run("ls", hidden=hidden, **OVERLAY) == (0, "src\ntop\n", "")


def test_a_secret_that_is_replaced_meanwhile_stays_unreadable(arena):
    secret = arena.write(arena.home / "token", "old")
    child = arena.start("echo ready; read; cat ~/token", hidden=[secret], **OVERLAY)
    child.stdout.readline()
    arena.write(arena.home / "fresh", "new").replace(secret)
    assert (child.communicate("\n")[0], child.returncode) == ("", 1)


def test_the_hosts_sockets_are_out_of_reach_in_the_workspace_and_when_made_later(arena):
    client = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    line = 'echo ready; read; for s in here ~/later; do "$@" $s 2>/dev/null; echo $?; done'
    for fields, expected in ((OVERLAY, "1\n1\n"), ({"confined": False}, "0\n0\n")):
        with socket.socket(socket.AF_UNIX) as here, socket.socket(socket.AF_UNIX) as later:
            here.bind(str(arena.work / "here"))
            here.listen()
            child = arena.start(line, arguments=["bash", arena.python, "-c", client], **fields)
            child.stdout.readline()
            later.bind(str(arena.home / "later"))
            later.listen()
            arena.hand_over()
            assert child.communicate("\n")[0] == expected
            os.unlink(here.getsockname())
            os.unlink(later.getsockname())


def test_the_line_has_its_own_tmp_and_processes_and_no_capabilities(arena, make_arena):
    outside = make_arena(under="/tmp").top
    line = f"""[ -e {outside} ] || [ -e /proc/{os.getpid()}/fd ] && echo shared; echo $TMPDIR
        grep -cE 'Cap(Prm|Eff|Amb|Inh):\\s0+$' /proc/self/status; ls /proc/self/fd
        yes | head -0; echo ${{PIPESTATUS[0]}}"""
    assert arena.run(line, **OVERLAY) == (0, "/tmp\n4\n0\n1\n2\n3\n141\n", "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root owns them")
def test_root_finds_the_hosts_devices_and_proc_on_read_only_mounts(make_arena, bubblewrap):
    flags = "import os, sys; print({os.statvfs(p).f_flag & os.ST_RDONLY for p in sys.argv[1:]})"
    arena, paths = make_arena(), ["/dev/null", "/dev/tty", "/dev/stdin", "/proc/version"]
    with open(os.devnull) as null:
        arguments = ["bash", arena.python, "-c", flags, *paths]
        result = arena.run('"$@"', arguments=arguments, popen={"stdin": null}, **OVERLAY)
    assert result == (0, "{1}\n", "")


@pytest.mark.parametrize(
    ("kill", "number"), [(os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL), (os.kill, 15)]
)
def test_a_killed_line_leaves_nothing(arena, kill, number):
    before = arena.snapshot()
    child = arena.start("rm top; touch new; setsid sleep 300 & sleep 300", **OVERLAY)
    arena.until(lambda: len(arena.sleepers()) == 2)
    kill(child.pid, number)
    assert child.wait(30) in (-signal.SIGKILL, 143)
    arena.until(lambda: not arena.sleepers() and not arena.scratch())
    assert arena.snapshot() == before


def test_two_lines_at_once_do_not_see_each_other(arena):
    before = arena.snapshot()
    line = "echo $0 >top; echo $0 >/tmp/t; echo ready; read; cat top /tmp/t"
    children = {name: arena.start(line, arguments=[name], **OVERLAY) for name in "ab"}
    for child in children.values():
        assert child.stdout.readline() == "ready\n"
    for name, child in children.items():
        assert child.communicate("\n")[0] == f"{name}\n{name}\n"
    assert arena.snapshot() == before


def test_a_state_passes_through_an_overlay(make_arena, bubblewrap):
    arena = make_arena()
    arena.write("src/file")
    start = State(f"{arena.work}/src", (), {"a": "é"}, frozenset(), {}, 7)
    found = run_by_hand(
        "b=$a$?; cd ..; exit 3", arena.env, OVERLAID, Call(state=start), workspace=str(arena.work)
    )
    assert (found.status, found.state.folder) == (3, str(arena.work))
    assert found.state.variables["b"] == "é7"


def fake_bubblewrap(folder, version):
    program = folder / "bwrap"
    program.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap {version} && exit\n'
        'echo "bwrap: No permissions" >&2; exit 1\n'
    )
    program.chmod(0o755)
    return str(folder)


@pytest.mark.parametrize(
    ("version", "said"),
    [("0.8.0", "0.8.0 is too old"), ("0.11.0", "blocked here (bwrap: No permissions)")],
)
def test_the_obstacle_says_what_is_wrong_with_bubblewrap(tmp_path, version, said):
    assert said in overlay.obstacle(fake_bubblewrap(tmp_path, version)).clause


def test_bubblewrap_is_not_taken_from_the_workspace_or_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("rosh.run.overlay.bubblewrap.SYSTEM_FOLDERS", ())
    monkeypatch.chdir(tmp_path)
    path = fake_bubblewrap(tmp_path, "0.11.0") + ":.:"
    assert "not installed" in overlay.obstacle(path, str(tmp_path)).clause


def test_a_working_bubblewrap_is_remembered_until_it_fails(make_arena, monkeypatch):
    arena = make_arena()
    monkeypatch.setattr("rosh.run.scratch._PLACES", (str(arena.tmp),))
    answer = arena.write(arena.home / "answer", "works\n")
    arena.write(arena.home / "bwrap", f"#!/bin/sh\n/bin/cat {answer}; exit 1\n").chmod(0o755)
    path = str(arena.home)
    assert overlay.obstacle(path) is None
    answer.write_text("no longer\n")
    fault.cache_clear()  # as in a new process
    assert overlay.obstacle(path) is None
    with pytest.raises(RunError, match="could not set up"):
        run_by_hand("true", {"PATH": path}, OVERLAID)
    assert "no longer" in overlay.obstacle(path).clause


def test_a_line_never_runs_bare_when_bubblewrap_fails(make_arena):
    arena = make_arena()
    environment = arena.env | {"PATH": fake_bubblewrap(arena.home, "0.11.0") + ":/usr/bin:/bin"}
    status, _, err = arena.run("touch made", environment=environment, **OVERLAY)
    assert status == 126 and "RunError: nothing was run" in err
    assert not list(arena.work.iterdir())


def test_a_workspace_with_a_mount_in_it_is_refused_by_name(make_arena, bubblewrap):
    with pytest.raises(RunError, match="a mount in the workspace"):
        run_by_hand("true", make_arena().env, OVERLAID, workspace="/dev")
    assert "a mount in the workspace" in overlay.obstacle("/usr/bin", "/dev").clause
