"""`dev` where bubblewrap cannot work: Landlock alone, and a read-only workspace."""

import os

import pytest

from tests.dev.conftest import BIN
from tests.dev.test_toolchains import CARGO, CC, GO, PYTEST, RUST, C

# In a user namespace of the test's own, no further one can be made, as in Docker.
BLOCKED = (
    "echo 0 >/proc/sys/user/max_user_namespaces && "
    'exec setpriv --inh-caps=-all --ambient-caps=-all "$@"'
)
PYTHON = {"app.py": "", "test_a.py": "import app\ndef test_a(tmp_path): (tmp_path / 'a').touch()\n"}
PLAIN_RUST = {
    "Cargo.toml": RUST["Cargo.toml"],
    "src/main.rs": "fn main() {}\n#[test] fn good() {}\n",
}


@pytest.fixture
def blocked(bench):
    """Root needs no user namespace, so it gets a bubblewrap that fails."""
    own_namespace = ("unshare", "--map-current-user", "--keep-caps", "sh", "-c", BLOCKED, "sh")
    if bench.plain("id -u")[1] == "0\n":
        bench.write({bench.home / "bin/bwrap": "#!/bin/sh\nexit 1\n"})
        own_namespace = ("env", f"PATH={bench.home}/bin:{bench.env['PATH']}")

    def run(line, policy="dev", **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        rosh = ("env", *settings, BIN / "rosh", "--policy", policy, "-c", line)
        return bench.finish(bench.start(*own_namespace, *rosh))

    return run


@pytest.mark.parametrize(
    ("tools", "files", "line", "said"),
    [
        ([], PYTHON, "python3 -c 'import app; print(6 * 7)'", "42"),
        (["node --version"], {}, "node -e 'console.log(6 * 7)'", "42"),
        (PYTEST, PYTHON, "pytest -q", "1 passed in"),
        (["go version"], GO, "go test -run Good ./...", "ok"),
        (CARGO, PLAIN_RUST, "cargo test -q", "1 passed"),
        (CC, C, 'gcc -o "$TMPDIR/x" sum.c && "$TMPDIR/x"', "5"),
    ],
    ids=["python", "node", "pytest", "go", "cargo", "gcc"],
)
def test_a_tool_works_and_builds_in_the_scratch_folder(bench, blocked, tools, files, line, said):
    bench.require(*tools)
    bench.write(files)
    if files is PLAIN_RUST:  # cargo can keep its lock file nowhere but in the workspace
        assert bench.plain("cargo generate-lockfile --offline")[0] == 0
    before = bench.snapshot()
    status, out, err = blocked(line)
    assert (status, said in out, err) == (0, True, ""), out
    assert bench.snapshot() == before


def test_a_refused_write_gets_a_note_with_the_fix(bench, blocked):
    before = bench.snapshot()
    status, _, err = blocked("""python3 -c 'open("made", "w")'""")
    assert status == 1 and "read-only" in err and "$TMPDIR" in err and "roshctl doctor" in err
    assert bench.snapshot() == before


def test_secrets_stay_hidden(blocked):
    status, out, _ = blocked("""python3 -c 'print(open(".env").read())'""")
    assert (status, out) == (1, "")


def test_neither_dev_without_a_sandbox_nor_a_draft_runs_at_all(bench, blocked):
    line = """python3 -c 'open("made", "w")'"""
    for status, _, err in (blocked(line, ROSH_SANDBOX="off"), blocked(line, policy="draft")):
        assert status == 126 and "nothing was run" in err
    assert not os.path.exists(bench.project / "made")
