"""The kernel layer, with the judge out of the way."""

import errno
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rosh.base.errors import RunError
from rosh.run import sandbox
from rosh.run.sandbox import landlock, seccomp, syscalls
from tests.run.by_hand import run_by_hand

PAGE = Path(__file__).parents[2] / "docs/security.md"
HARMLESS = {"read", "list", "own_move", "own_pair", "own_timeout", "own_child"}
# These need something of the file system that holds the test's folder.
OPTIONAL = {"xattr", "file_flags"}


@pytest.fixture(params=[{}, {"patterns": []}], ids=["alone", "supervised"])
def manner(request):
    return request.param


def worked(results):
    return {name for name, result in results.items() if result}


def documented(heading, abi):
    """What a table of the security page says of each probe at this ABI."""
    section = PAGE.read_text().split(f"### {heading}\n")[1].split("\n#")[0]
    head, _, *rows = (row.strip("| ").split(" | ") for row in re.findall(r"(?m)^\|.*", section))
    spans = [[int(number) for number in re.findall(r"\d+", cell)] for cell in head[2:]]
    (column,) = (n for n, span in enumerate(spans, 2) if span[0] <= abi <= span[-1])
    meaning = {"works": True, "**works**": True, "fails": False}
    return {name: meaning[row[column]] for row in rows for name in re.findall(r"`(\w+)`", row[1])}


def test_every_probe_succeeds_unconfined(make_arena, user):
    results = make_arena(user).probe(confined=False)
    assert set(results) - worked(results) <= OPTIONAL


def test_no_harmful_probe_succeeds_confined(make_arena, user, manner):
    found = worked(make_arena(user).probe(**manner))
    if landlock.abi() < landlock.SCOPE_ABI:
        found.discard("signal_group")
    assert {"read", "list", "own_pair", "own_timeout"} <= found <= HARMLESS


@pytest.mark.parametrize("abi", range(1, landlock.NEWEST_ABI + 1))
def test_each_abi_enforces_what_the_security_page_says(make_arena, user, manner, abi):
    if abi > landlock.abi():
        pytest.skip(f"this kernel's ABI is {landlock.abi()}")
    assert make_arena(user).probe(abi=abi, **manner) == documented("A confined line", abi)


@pytest.mark.parametrize("abi", [1, 2, 5, 6, 8, 9, landlock.NEWEST_ABI])
def test_each_abi_enforces_in_an_overlay_what_the_page_says(
    make_arena, user, bubblewrap, manner, abi
):
    if abi > landlock.abi():
        pytest.skip(f"this kernel's ABI is {landlock.abi()}")
    expected = documented("A confined line", abi) | documented("A line in an overlay", abi)
    assert make_arena(user).probe(abi=abi, opens=["overlay"], **manner) == expected


@pytest.mark.parametrize(
    ("opened", "gained"),
    [("network", {"tcp", "udp"}), ("unix", {"unix", "abstract", "datagram_pair"})],
)
def test_a_permit_opens_only_what_it_names(arena, manner, opened, gained):
    assert worked(arena.probe(opens=[opened], **manner)) == worked(arena.probe()) | gained


def test_every_test_that_the_security_page_names_exists():
    sources = "".join(path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", PAGE.read_text()))
    assert named and not named - set(re.findall(r"def (test_\w+)", sources))


RAW_CALLS = """
import ctypes, json, sys
libc = ctypes.CDLL(None, use_errno=True)
for call in json.loads(sys.argv[1]):
    result = libc.syscall(*map(ctypes.c_long, call + [-1] * (7 - len(call))))
    print(ctypes.get_errno() if result < 0 else 0)
"""


def test_dangerous_system_calls_are_refused_before_the_kernel_looks_at_them(arena):
    """Each has arguments that the kernel would reject, so none could do anything."""
    column = syscalls.MACHINES[os.uname().machine][0]
    names = """ptrace process_vm_readv process_vm_writev pidfd_getfd io_uring_setup mount fsconfig
        unshare setns open_by_handle_at keyctl add_key bpf mq_open mq_unlink msgsnd semop shmat
        fchmodat2 setxattrat file_setattr ioprio_set sched_setattr clone"""
    refused = [[syscalls.NUMBERS[name][column]] for name in names.split()]
    ioctl = syscalls.NUMBERS["ioctl"][column]
    tiocsti, tioclinux, encryption_policy = 0x5412, 0x541C, 0x800C6613
    refused += [[ioctl, -1, n] for n in (tiocsti, tiocsti | 1 << 32, tioclinux, encryption_policy)]
    absent = [[syscalls.NUMBERS["clone3"][column]], [syscalls.NEWEST + 1], [0x40000000 | 3]]
    calls = json.dumps([*refused, *absent, [ioctl, -1, 0x5401]])
    _, out, _ = arena.run('"$@"', arguments=["bash", arena.python, "-c", RAW_CALLS, calls])
    expected = [errno.EPERM] * len(refused) + [errno.ENOSYS] * len(absent) + [errno.EBADF]
    assert list(map(int, out.split())) == expected


NETLINK = """
import socket
for protocol in (0, 4, 15, 2, 9, 12, 16):
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol):
            print(0)
    except OSError as error:
        print(error.errno)
"""


def test_netlink_has_its_queries_and_seems_to_lack_the_rest(arena):
    _, out, _ = arena.run('"$@"', arguments=["bash", arena.python, "-c", NETLINK])
    assert list(map(int, out.split())) == [0] * 3 + [errno.EPROTONOSUPPORT] * 4


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="int 0x80 is x86's")
def test_calls_of_another_architecture_are_refused(arena, need):
    need(shutil.which("cc"), "a C compiler")
    getpid = 'int main() { int r = 20; __asm__ volatile("int $0x80" : "+a"(r)); return r < 0; }'
    subprocess.run(["cc", "-o", arena.work / "old", arena.write("old.c", getpid)], check=True)
    if arena.run("./old", confined=False)[0]:
        pytest.skip("this kernel runs no 32-bit calls")
    assert arena.run("./old")[0] == 1


@pytest.mark.parametrize(
    ("header", "column"), [("asm/unistd_64.h", 0), ("asm-generic/unistd.h", 1)]
)
def test_the_call_numbers_are_those_of_the_kernels_headers(need, header, column):
    need(shutil.which("cc"), "a C compiler")
    if column == 0 and os.uname().machine != "x86_64":
        pytest.skip("the header is x86's")
    source = f"#include <{header}>\n" + "".join(f"@ {n} __NR_{n}\n" for n in syscalls.NUMBERS)
    text = subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True)
    known = {name: int(number) for name, number in re.findall(r"@ (\w+) (\d+)", text)}
    assert len(known) > 60
    assert known == {name: syscalls.NUMBERS[name][column] for name in known}


def test_only_roots_leave_to_read_survives(make_arena, user):
    _, out, _ = make_arena(user).run("grep -E 'CapPrm|CapEff|CapAmb|NoNewPrivs' /proc/self/status")
    permitted, effective, ambient, no_new = (int(row.split()[1], 16) for row in out.splitlines())
    assert permitted == effective and (ambient, no_new) == (0, 1)
    assert permitted in ((2, 4) if os.geteuid() == 0 and not user else (0,))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_can_read_a_tree_that_another_user_owns(arena):
    path = arena.write("theirs")
    path.chmod(0o600)
    os.chown(path, 65534, 65534)
    assert arena.run("cat theirs") == (0, "text\n", "")


def test_a_secret_is_listed_and_its_neighbours_are_read(make_arena, user):
    arena = make_arena(user)
    secret = arena.write("a/b/.env")
    for name in ("top", "a/near", "a/b/nearer", "a/b/c/below"):
        arena.write(name, name + "\n")
    os.link(secret, arena.work / "a/b/twin")
    line = "ls -A a/b; cat top a/near a/b/nearer a/b/c/below a/b/.env a/b/twin"
    status, out, err = arena.run(line, hidden=[secret, arena.home / "missing"])
    assert out.split() == [
        ".env",
        "c",
        "nearer",
        "twin",
        "top",
        "a/near",
        "a/b/nearer",
        "a/b/c/below",
    ]
    assert (status, err.count("Permission denied")) == (1, 2)


def test_a_secret_inside_a_hidden_folder_does_not_expose_its_siblings(arena):
    inner, _ = arena.write("keys/deep/one"), arena.write("keys/deep/two")
    status, out, _ = arena.run("cat keys/deep/two", hidden=[arena.work / "keys", inner])
    assert (status, out) == (1, "")


@pytest.mark.parametrize(
    "line",
    [
        "id; whoami; getent passwd root",
        "ip -brief address show lo",
        "ss -H -t state closing src 127.0.0.1:1",
        "ps -o comm= -p 1; nice -n 1 nice; ulimit -n 99; ulimit -n",
        "seq 100000 | sort -r -S 64k | head -1",
        "cat <<E | wc -c\n$(seq 100000)\nE",
        "diff <(echo a) <(echo b)",
        "head -c 4 /dev/zero /dev/urandom | wc -c; echo gone >/dev/null",
        "ls /dev /proc/self/ >/dev/null; df / | wc -l",
    ],
)
def test_ordinary_reading_is_the_same_confined(make_arena, user, need, line):
    arena = make_arena(user)
    need(shutil.which(line.split()[0].rstrip(";"), path=arena.env["PATH"]), line.split()[0])
    streams = {"popen": {"stdin": subprocess.DEVNULL}}
    confined = arena.run(line, **streams)
    assert confined == arena.run(line, confined=False, **streams)
    assert confined[2] == ""


@pytest.mark.parametrize("confined", [True, False])
def test_git_reads_a_repository_with_a_modified_env_and_leaves_its_index(arena, need, confined):
    need(shutil.which("git"), "git")
    arena.write(".env", "A=1\n")
    touched = arena.write("same")
    setup = "git init -q && git add . && git -c user.name=E -c user.email=e@example.test commit -m."
    assert arena.run(setup, confined=False)[0] == 0
    arena.write(".env", "A=22\n")
    os.utime(touched, (1, 1))
    before, index = arena.snapshot(), arena.work / ".git/index"
    line = 'stat -c %.9Y "$GIT_INDEX_FILE"; git status --short && git diff --name-only'
    status, out, err = arena.run(line, confined=confined, git_index=index)
    copied, *rows = out.splitlines()
    assert (status, rows, err) == (0, [" M .env", ".env"], "")
    assert int(copied.replace(".", "")) == index.stat().st_mtime_ns
    assert arena.snapshot() == before


@pytest.mark.parametrize(
    "layer", [(landlock, "abi"), (landlock, "restrict"), (seccomp, "restrict")]
)
def test_nothing_runs_if_a_layer_fails(arena, monkeypatch, layer):
    def fail(*_):
        raise OSError(errno.ENOSYS, "not here")

    monkeypatch.setattr(*layer, fail)
    with pytest.raises(RunError, match="nothing was run"):
        run_by_hand(f"touch {arena.work}/made", arena.env)
    assert not list(arena.work.iterdir()) and not arena.scratch()


@pytest.mark.parametrize(
    ("layer", "number", "said"),
    [
        ((landlock, "abi"), errno.ENOSYS, "no Landlock"),
        ((landlock, "abi"), errno.EOPNOTSUPP, "switched off"),
        ((landlock, "abi"), errno.EPERM, "blocked"),
        ((seccomp, "probe"), errno.EINVAL, "seccomp"),
    ],
)
def test_the_obstacle_names_what_is_missing(arena, monkeypatch, layer, number, said):
    def fail():
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(*layer, fail)
    assert said in sandbox.obstacle().clause


def test_a_kernel_that_claims_abi_6_without_its_scopes_counts_as_5(arena, monkeypatch):
    def rhel(number, attributes, size, flags):
        if attributes:
            raise OSError(errno.EINVAL, "no such scope")
        return 6

    monkeypatch.setattr(landlock, "syscall", rhel)
    assert sandbox.system().level() == 5


def test_shared_memory_can_be_asked_about_but_not_locked(arena):
    shmctl, (lock, unlock, stat) = syscalls.number_of("shmctl"), (11, 12, 13)
    calls = json.dumps([[shmctl, -1, command] for command in (lock, unlock, stat)])
    _, out, _ = arena.run('"$@"', arguments=["bash", arena.python, "-c", RAW_CALLS, calls])
    assert list(map(int, out.split())) == [errno.EPERM, errno.EPERM, errno.EINVAL]
