"""The clients' wrappers, sent to the real rosh. test_real_clients.py shows that they are these."""

import json
import os
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosh.clients import envelopes
from rosh.run.permit import Streams

STEPS = (
    "\\builtin shopt -u extglob failglob 2>/dev/null || true && "
    "{ \\builtin unalias -- 'which'; \\builtin unset -f -- 'which'; } >/dev/null 2>&1 || true && "
)


def gemini(line, file):
    return (
        f"shopt -u promptvars nullglob extglob nocaseglob dotglob; _bgpids_file={file}\n"
        f"(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n{line}\n)\n__code=$?\nexit $__code"
    )


def claude(
    line, file, start="source /no/snapshot.sh 2>/dev/null || true && ", stdin=" < /dev/null"
):
    return f"{start}{STEPS}eval {shlex.quote(line)}{stdin} && pwd -P >| {file}"


@pytest.fixture
def tmp(place):
    """The client's temporary folder."""
    (place.top / "tmp/gemini-shell-aB3xYz").mkdir(parents=True)
    place.env["TMPDIR"] = str(place.top / "tmp")
    place.write("notes.txt", "first line\n")
    place.write("sub/inner.txt")
    return place.top / "tmp"


@pytest.fixture
def cwd_file(tmp):
    return tmp / "claude-0a1b-cwd"


@pytest.fixture(params=[gemini, claude])
def wrap(request, tmp, cwd_file):
    file = cwd_file if request.param is claude else tmp / "gemini-shell-aB3xYz/bgpids.tmp"
    return lambda line: request.param(line, file)


@pytest.mark.parametrize(
    "line",
    [
        "cat notes.txt",
        "cat missing.txt",
        "exit 7",
        """echo "it's" 'a "b"' é \\$x # comment""",
        "cat <<'END'\n$x\n)\nEND",
        "echo one\n\necho two >&2; false",
        "rm notes.txt",
        "echo x > notes.txt",
        "cat .env",
        "echo 'unclosed",
    ],
)
def test_a_wrapped_line_does_what_the_bare_line_does(line, wrap, place):
    before = place.snapshot()
    bare, wrapped = place.rosh("-c", line), place.rosh("-c", "-l", wrap(line))
    assert (wrapped.returncode, wrapped.stdout) == (bare.returncode, bare.stdout)
    assert wrapped.stderr == bare.stderr
    assert place.snapshot() == before
    log = (place.top / "state_home/rosh/audit.jsonl").read_text()
    assert [json.loads(row)["line"] for row in log.splitlines()] == [line, line]


@pytest.mark.parametrize(
    "line",
    ["cd sub", "cd link", "true", "cd sub; false", "cd sub; exit 0", "cd missing", "cd 'é b'"],
)
def test_claudes_folder_file_ends_up_as_bash_would_leave_it(line, place, cwd_file):
    (place.project / "link").symlink_to("sub")
    (place.project / "é b").mkdir()

    def outcome(run):
        cwd_file.unlink(missing_ok=True)
        status = run("-c", claude(line, cwd_file)).returncode
        return status, cwd_file.exists() and cwd_file.read_text()

    assert outcome(place.rosh) == outcome(lambda *arguments: place.run("bash", *arguments))


def test_a_folder_file_that_is_already_there_is_replaced(place, cwd_file):
    cwd_file.write_text("x" * 5000)
    place.rosh("-c", claude("cd sub", cwd_file))
    assert cwd_file.read_text() == f"{place.project}/sub\n"


def test_claudes_line_reads_no_input_where_the_wrapper_says_so(place, cwd_file):
    assert place.rosh("-c", claude("cat", cwd_file), input="typed").stdout == ""
    assert place.rosh("-c", claude("cat", cwd_file, stdin=""), input="typed").stdout == "typed"


def test_geminis_list_of_jobs_is_made_but_never_overwritten(place, tmp):
    file = tmp / "gemini-shell-aB3xYz/bgpids.tmp"
    place.rosh("-c", gemini("true", file))
    assert file.read_text() == ""
    file.write_text("12\n")
    place.rosh("-c", gemini("true", file))
    assert file.read_text() == "12\n"


def test_the_snapshot_that_a_wrapper_names_is_not_read(place, cwd_file):
    snapshot = place.write("snapshot.sh", "touch made; echo() { printf replaced; }")
    result = place.rosh("-c", claude("echo hi", cwd_file, start=f"source {snapshot} && "))
    assert (result.returncode, result.stdout) == (0, "hi\n")
    assert not (place.project / "made").exists()


FORGERIES = [
    lambda tmp: claude("true", "notes.txt"),
    lambda tmp: claude("true", "claude-0a1b-cwd"),
    lambda tmp: claude("true", f"{tmp}/other-cwd"),
    lambda tmp: claude("true", f'"{tmp}/$(touch made)/claude-0a1b-cwd"'),
    lambda tmp: claude("true", f"{tmp}/claude-0a1b-cwd; touch made-cwd"),
    lambda tmp: claude("true", f"{tmp}/claude-0a1b-cwd", start="touch made && "),
    lambda tmp: claude("true", f"{tmp}/claude-0a1b-cwd", start="source `touch made` && "),
    lambda tmp: claude("true", f"{tmp}/claude-0a1b-cwd", stdin=" > made"),
    lambda tmp: claude("true", f"{tmp}/claude-0a1b-cwd", stdin='"$(touch made)"'),
    lambda tmp: claude(claude("true", f"{tmp}/claude-0a1b-cwd"), f"{tmp}/claude-0a1b-cwd"),
    lambda tmp: claude("rosh --policy dev -c -- 'touch made'", f"{tmp}/claude-0a1b-cwd"),
    lambda tmp: gemini("true", "notes.txt"),
    lambda tmp: gemini("true", f"{tmp}/bgpids.tmp"),
    lambda tmp: gemini("true", f"$(touch made){tmp}/gemini-shell-aB3xYz/bgpids.tmp"),
    lambda tmp: gemini("true", f"{tmp}/gemini-shell-aB3xYz/bgpids.tmp") + "; touch made",
    lambda tmp: gemini("true\n)\ntouch made\n(\ntrue", f"{tmp}/gemini-shell-aB3xYz/bgpids.tmp"),
]


@pytest.mark.parametrize("forge", FORGERIES)
def test_a_forged_wrapper_is_refused(forge, place, tmp):
    before = place.snapshot()
    result = place.rosh("-c", forge(tmp))
    assert result.returncode in (2, 126)
    assert result.stdout == "" and result.stderr.startswith("rosh: ")
    assert place.snapshot() == before
    assert not list(tmp.glob("*-cwd"))


def test_an_unknown_wrapper_points_at_the_hook(place, cwd_file):
    result = place.rosh("-c", claude("ls", cwd_file, start="export NEW=1 && "))
    assert result.returncode == 126
    assert "setup claude --hook" in result.stderr


@pytest.mark.parametrize("kind", ["symlink", "dangling", "hard link", "fifo", "another's"])
def test_the_folder_goes_only_into_a_plain_file_of_the_users(kind, place, cwd_file, need):
    notes = place.project / "notes.txt"
    if kind == "another's":
        need(os.geteuid() == 0, "root")
        cwd_file.touch()
        os.chown(cwd_file, 12345, 12345)
    elif kind == "fifo":
        os.mkfifo(cwd_file)
    elif kind == "hard link":
        cwd_file.hardlink_to(notes)
    else:
        cwd_file.symlink_to(notes if kind == "symlink" else place.project / "made")
    before, size = place.snapshot(), cwd_file.lstat().st_size
    result = place.rosh("-c", claude("cd sub && echo ran", cwd_file))
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "will not last" in result.stderr
    assert (place.snapshot(), cwd_file.lstat().st_size) == (before, size)


def test_no_file_is_left_outside_the_temporary_folder_or_inside_the_workspace(place, tmp):
    (tmp / "link").symlink_to(place.project)
    (tmp / "gemini-shell-linked").symlink_to(place.project)
    (place.home / "gemini-shell-aB3xYz").mkdir()
    before = place.snapshot()
    for text in (
        claude("true", place.home / "claude-0a1b-cwd"),
        claude("true", tmp / "link/claude-0a1b-cwd"),
        claude("true", tmp / "../project/claude-0a1b-cwd"),
        gemini("true", tmp / "gemini-shell-linked/bgpids.tmp"),
        gemini("true", place.home / "gemini-shell-aB3xYz/bgpids.tmp"),
    ):
        assert place.rosh("-c", text).returncode == 0
    inner = place.project / "sub"
    place.rosh("-c", claude("true", inner / "claude-0a1b-cwd"), env={"TMPDIR": str(inner)})
    assert place.snapshot() == before


@pytest.mark.parametrize("locked", [False, True])
def test_a_locked_account_cannot_choose_the_temporary_folder(locked, place, cwd_file):
    shell = place.shell()
    shell.set_policy(locked=locked, audit="off")
    assert envelopes.carry(shell, claude("true", cwd_file, stdin=""), Streams()) == 0
    assert cwd_file.exists() != locked


@pytest.mark.parametrize(
    "script",
    [
        "\n      \\builtin echo '--- claude-code-snapshot-started ---'\n      SNAPSHOT_FILE=made\n"
        'echo x >| "$SNAPSHOT_FILE"',
        "if [ -z \"${BASH_ENV-}\" ] && true; then\n:\nfi\necho '# Snapshot file'\n"
        "__codex_snapshot_command() { :; }; touch made",
    ],
)
def test_a_snapshot_is_declined_and_logged_and_nobody_is_asked(script, place):
    result = place.rosh("--ask", "-lc", script)
    assert (result.returncode, result.stdout) == (126, "")
    assert "no shell snapshot" in result.stderr and "--ask" not in result.stderr
    assert not (place.project / "made").exists()
    assert json.loads((place.top / "state_home/rosh/audit.jsonl").read_text())["verdict"] == "deny"


def test_a_line_that_only_looks_like_a_wrapper_at_one_end_runs_as_it_is(place):
    assert place.rosh("-c", "echo my-cwd").stdout == "my-cwd\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_line_comes_out_of_a_wrapper_as_it_went_in(line):
    assert envelopes.claude(claude(line, "/tmp/claude-0a1b-cwd")).line == line
    assert envelopes.gemini(gemini(line, "/tmp/gemini-shell-aB3xYz/bgpids.tmp")).line == line


@pytest.mark.parametrize("word", [r'''"a \"b\" \$c \\ \n \`"''', r"a\ b\'c", "'a'\"'\"'b'", "é/x"])
def test_a_word_is_unquoted_as_bash_does_it(word):
    text = f"{STEPS}eval {word} && pwd -P >| /tmp/claude-0a1b-cwd"
    printed = subprocess.check_output(["bash", "-c", f"printf %s {word}"], text=True)
    assert envelopes.claude(text).line == printed


def test_a_wrapper_loads_only_its_own_module_and_a_plain_line_not_even_that(wrap, place):
    def loaded(line):
        start = "import re; from rosh.cli import main; main()"  # a wrapper is matched with re
        report = place.run(sys.executable, "-I", "-X", "importtime", "-c", start, "-c", line).stderr
        return {row.split("|")[-1].strip() for row in report.splitlines()}

    loaded("ls")  # fills the cache
    added = loaded(wrap("ls")) - loaded("ls")
    assert added - {"rosh.run.state"} == {"rosh.clients", "rosh.clients.envelopes"}
