"""Real projects under real tools, each compared with a plain run."""

import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

PACKAGE = """{"name": "sum", "version": "1.0.0", "license": "MIT", "scripts": {
  "test": "node check.js 5", "broken": "node check.js 6", "build": "bundle && ./dist/app"}}"""
NODE = {
    "package.json": PACKAGE,
    "check.js": """require("fs").writeFileSync("report.txt", "");
        console.log("sum", 2 + 3); process.exitCode = process.argv[2] == 5 ? 0 : 3;""",
    "node_modules/.bin/bundle": """#!/usr/bin/env node
        const fs = require("fs"); fs.mkdirSync("dist");
        fs.writeFileSync("dist/app", "#!/bin/sh\\necho built\\n");
        fs.chmodSync("dist/app", 0o755);""",
}
PYTHON = {
    "sub/test_sum.py": """import multiprocessing, pty, socket, sqlite3
def test_files(tmp_path):
    (tmp_path / "a").touch(0o700)
    sqlite3.connect("cache.db").execute("create table t(c)")
def test_processes():
    with multiprocessing.Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1] and pty.openpty()
def test_server():
    with socket.create_server(("localhost", 0)) as server:
        socket.create_connection(server.getsockname()).close()
def test_broken():
    assert 2 + 3 == 6
"""
}
C = {
    "Makefile": "check: sum\n\t./sum\nbroken: sum\n\t./sum x\nsum: sum.o\n\t$(CC) -o $@ $^\n",
    "sum.c": '#include <stdio.h>\nint main(int n, char **v) { puts("5"); return n - 1; }\n',
}
GO = {
    "go.mod": "module example.test/sum\n\ngo 1.19\n",
    "sum.go": "package main\nfunc main() { println(2 + 3) }\n",
    "sum_test.go": """package main
import "testing"
func TestGood(t *testing.T) { t.TempDir() }
func TestBroken(t *testing.T) { t.Fatal("not 6") }
""",
}
RUST = {
    "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
    "build.rs": 'fn main() { std::fs::write("generated.txt", "5").unwrap(); }\n',
    "src/main.rs": """fn main() { println!("{}", include_str!("../generated.txt")); }
#[test] fn good() {}
#[test] fn broken() { std::process::exit(3); }
""",
}
PYTEST, CARGO, CC = ["pytest --version"], ["cargo --version"], ["make --version", "cc --version"]
# What a toolchain needs, its project, a line, and the status and some output of that line.
RUNS = [
    (PYTEST, PYTHON, "pytest -q -k 'not broken'", 0, "3 passed"),
    (PYTEST, PYTHON, "python -m pytest -q", 1, "1 failed, 3 passed"),
    (PYTEST, PYTHON, "cd sub && pytest -x 2>&1 | tail -3", 0, "1 failed, 3 passed"),
    (["npm --version"], NODE, "npm test", 0, "sum 5"),
    (["npm --version"], NODE, "npm run broken", 3, "sum 5"),
    (["npm --version"], NODE, "npm run build", 0, "built"),
    (["pnpm --version"], NODE, "pnpm test && pnpm build", 0, "built"),
    # yarn warns that it has no network.
    (["yarn --version"], NODE, "{ yarn -s test && yarn -s run build; } 2>/dev/null", 0, "built"),
    (CC, C, "make -j2 check", 0, "./sum\n5"),
    (CC, C, "make broken", 2, "Error 1"),
    (["go version"], GO, "go vet ./... && go build && go test -run Good ./...", 0, "ok"),
    (["go version"], GO, "go build && go test ./...", 1, "not 6"),
    (CARGO, RUST, "cargo check && cargo build && cargo run -q && cargo test good", 0, "1 passed"),
    (CARGO, RUST, "cargo test -q broken", 3, "test failed"),
    (["cargo clippy --version"], RUST, "cargo clippy -- -D warnings", 0, "Finished"),
]


def untimed(result):
    status, *streams = result
    return status, *(re.sub(r"=* ?(\d+m )?\d+\.\d+s.*|={9,}", "", text) for text in streams)


@pytest.mark.parametrize(
    ("tools", "files", "line", "status", "said"), RUNS, ids=[r[2] for r in RUNS]
)
def test_a_project_runs_as_it_does_plainly_and_leaves_nothing(
    bench, tools, files, line, status, said
):
    bench.require(*tools)
    bench.write(files)
    before = bench.snapshot()
    found, out, err = bench.dev(line)
    assert bench.snapshot() == before
    err, _, named = err.partition(bench.notice)
    assert (found, said in out + err, named.count("\n")) == (status, True, 1), out + err
    assert untimed((found, out, err)) == untimed(bench.plain(line))
    assert bench.snapshot() != before


def test_a_build_starts_from_what_an_earlier_one_left(bench):
    bench.require(*CC)
    bench.write(C)
    bench.plain("make sum")
    assert bench.dev("make -s check") == (0, "5\n", "")
    bench.write({"sum.c": C["sum.c"].replace('"5"', '"6"')})
    assert bench.dev("make -s check") == (0, "6\n", f"{bench.notice}sum, sum.o\n")
    assert bench.plain("./sum")[1] == "5\n"


WAITING = {
    "Makefile": f"{C['Makefile']}wait: sum\n\techo $(N) >sum.c; echo ready; read x; cat sum.c\n"
}


def test_two_builds_at_once_keep_apart(bench):
    bench.require(*CC)
    bench.write(C | WAITING)
    before = bench.snapshot()
    children = {name: bench.start_dev(f"make -s wait N={name}") for name in "ab"}
    assert [child.stdout.readline() for child in children.values()] == 2 * ["ready\n"]
    assert bench.snapshot() == before
    for name, child in children.items():
        assert bench.finish(child) == (0, f"{name}\n", f"{bench.notice}sum, sum.c, sum.o\n")
    assert bench.snapshot() == before


def processes_of(bench):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"HOME={bench.home}\0".encode() in (process / "environ").read_bytes():
                found.append(process.name)
        except OSError:
            continue
    return found


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_build_leaves_no_file_and_no_process(bench, kill):
    bench.require(*CC)
    bench.write(C | WAITING)
    before = bench.snapshot()
    child = bench.start_dev("make -s wait N=a")
    assert child.stdout.readline() == "ready\n"
    assert len(processes_of(bench)) > 1
    kill(child.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while processes_of(bench):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert (child.wait(), bench.snapshot()) == (-signal.SIGKILL, before)


@pytest.mark.parametrize(
    "attempt",
    [
        "open('../beside', 'w')",
        "open('../.profile', 'a')",
        "open('../../outside', 'w')",
        "open('link', 'a')",
        "assert open('.env').read()",
        "assert open('deep/er/server.key').read()",
        "assert open('../.npmrc').read()",
        "assert open('../.ssh/id_ed25519').read()",
        "os.environ['API_TOKEN']",
        "socket.create_connection(('127.0.0.1', int(os.environ['PORT'])))",
    ],
)
def test_a_script_cannot_write_outside_read_a_secret_or_reach_the_host(bench, attempt):
    bench.write({"deep/er/server.key": "CANARY", "../.profile": ""})
    (bench.project / "link").symlink_to("../.profile")
    bench.write({"try.py": f"import os, socket\nprint('started')\n{attempt}\n"})
    before = bench.snapshot()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        bench.env |= {"API_TOKEN": "CANARY", "PORT": str(listener.getsockname()[1])}
        assert bench.dev("python try.py")[:2] == (1, "started\n")
        assert bench.snapshot() == before and not (bench.top / "outside").exists()
        assert bench.plain("python try.py") == (0, "started\n", "")


def test_a_tree_is_renamed_however_deep_it_is(bench):
    line = "python -c 1; mkdir -p $(printf 'a/%.0s' {1..1100}) && mv a b"
    assert bench.dev(line) == (0, "", f"{bench.notice}b\n")


def test_a_script_that_edits_is_told_so_on_one_line(bench):
    bench.write({"app.py": "old\n"})
    line = "python3 - 2>/dev/null <<'END'\nopen('app.py', 'w').write('new')\nEND\ncat app.py"
    assert bench.dev(line) == (0, "new", f"{bench.notice}app.py\n")
    assert bench.dev('python -c \'print(open("app.py").read(), end="")\'') == (0, "old\n", "")


@pytest.mark.parametrize(
    ("line", "activated"),
    [
        (".venv/bin/python -m only_here", False),
        ("source .venv/bin/activate && python -m only_here", False),
        (". .venv/bin/activate; cd sub && python3 -m only_here", False),
        ("python -m only_here", True),
    ],
)
def test_the_workspaces_virtual_environment_is_used(bench, line, activated):
    assert bench.plain("python -m venv --without-pip .venv")[0] == 0
    (packages,) = bench.project.glob(".venv/lib/python*/site-packages")
    bench.write({packages / "only_here.py": "print('found')", "sub/file": ""})
    if activated:
        bench.env["PATH"] = f"{bench.project}/.venv/bin:{bench.env['PATH']}"
    assert bench.dev(line) == (0, "found\n", "")


@pytest.mark.parametrize(
    "line",
    [
        "node_modules/.bin/eslint .",
        "npx eslint .",
        "bash node_modules/.bin/eslint",
        "bin/test core",
        "PATH_TO=x ./runtests.py",
    ],
)
def test_a_program_from_the_workspace_always_runs_in_the_overlay(bench, line):
    bench.require(*["npx --version"] * line.startswith("npx"))
    names = ["node_modules/.bin/eslint", "bin/test", "runtests.py"]
    bench.write({"package.json": "{}"} | dict.fromkeys(names, "#!/bin/sh\necho ran | tee made\n"))
    assert bench.dev(line) == (0, "ran\n", f"{bench.notice}made\n")
    assert not (bench.project / "made").exists()


def test_a_mere_query_of_a_program_from_the_workspace_is_confined(bench):
    bench.write({"node_modules/.bin/eslint": "#!/bin/sh\necho ran | tee made\n"})
    assert bench.dev("node_modules/.bin/eslint --version")[:2] == (1, "ran\n")
    assert not (bench.project / "made").exists()


@pytest.mark.parametrize(
    ("version", "reason"),
    [("0.8.0", "bubblewrap 0.8.0 is too old"), ("0.11.0", "blocked here (bwrap: No permissions)")],
)
def test_a_bubblewrap_that_does_not_work_leaves_the_workspace_read_only(bench, version, reason):
    answers = f'[ "$1" = --version ] && echo bubblewrap {version} || echo bwrap: No permissions'
    bench.write({"../bin/bwrap": f"#!/bin/sh\n{answers}\n"})
    bench.env["PATH"] = f"{bench.home}/bin:{bench.env['PATH']}"
    line = """python -c 'open("made", "w")'"""
    status, out, err = bench.dev(line)
    assert (status, out, reason in err, "roshctl doctor" in err) == (1, "", True, True)
    assert not (bench.project / "made").exists()
    assert reason in bench.plain("roshctl check --policy dev pytest")[1]
    assert re.search(rf"{re.escape(reason)}.*\n.*\n *fix: ", bench.plain("roshctl doctor")[1])
    assert bench.dev("echo reading") == (0, "reading\n", "")


def test_code_can_do_without_bubblewrap_but_not_without_the_sandbox(place, monkeypatch):
    monkeypatch.setattr("rosh.run.overlay.bubblewrap.SYSTEM_FOLDERS", ())
    missing = place.shell("dev", PATH="/nonexistent").check("pytest")
    assert (missing.verdict, "is not installed" in missing.reasons[0].message) == ("allow", True)
    monkeypatch.setattr("rosh.run.overlay.obstacle", lambda *_: None)
    off = place.shell("dev", ROSH_SANDBOX="off").check("pytest")
    assert (off.verdict, "needs the kernel sandbox" in off.reasons[0].message) == ("ask", True)
