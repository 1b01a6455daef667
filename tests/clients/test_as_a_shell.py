"""Programs that take rosh where they would take bash."""

import importlib.util
import re
import shutil
import subprocess
import sys
import textwrap

import pexpect
import pytest

from tests.conftest import BIN

MAKEFILE = """\
COUNT := $(shell wc -l < notes.txt)
read:
\t@echo $(COUNT); \\
\tcat notes.txt
write:
\t@rm notes.txt
fail:
\t@false; echo went on
"""


@pytest.fixture(autouse=True)
def notes(place):
    place.write("notes.txt", "first line\n")


@pytest.fixture
def make(place, need):
    program = need(shutil.which("make"), "make")
    place.write("Makefile", MAKEFILE)
    return lambda *arguments: place.run(program, f"SHELL={BIN / 'rosh'}", *arguments)


def test_make_runs_a_recipe_that_reads(make):
    result = make("read")
    assert (result.returncode, result.stdout, result.stderr) == (0, "1\nfirst line\n", "")


def test_make_stops_at_a_recipe_that_writes(make, place):
    before = place.snapshot()
    result = make("write")
    assert result.stderr.startswith("rosh: refused") and "Error 126" in result.stderr
    assert place.snapshot() == before


def test_makes_shell_flags_reach_bash(make):
    assert make("fail").stdout == "went on\n"
    result = make("fail", ".SHELLFLAGS=-eu -o pipefail -c")
    assert (result.returncode, result.stdout) == (2, "")


def test_subprocess_takes_rosh_as_its_executable(place):
    def run(line, **options):
        options |= {"cwd": place.project, "env": place.env, "capture_output": True}
        result = subprocess.run(line, shell=True, executable=BIN / "rosh", **options)
        return result.returncode, result.stdout, result.stderr

    assert run("cat notes.txt -; exit 3", input=b"\xff\n") == (3, b"first line\n\xff\n", b"")
    status, output, errors = run("rm notes.txt")
    assert (status, output) == (126, b"") and errors.startswith(b"rosh: refused")
    assert (place.project / "notes.txt").exists()


@pytest.mark.parametrize(
    ("line", "status", "start"), [("cat notes.txt", 0, "first line"), ("rm notes.txt", 126, "rosh")]
)
def test_a_terminal_as_aider_gives_it_gets_no_greeting_and_no_question(line, status, start, place):
    options = {"cwd": place.project, "env": place.env, "encoding": "utf-8", "timeout": 120}
    with pexpect.spawn(str(BIN / "rosh"), ["-i", "-c", line], **options) as child:
        output = child.read()
        child.wait()
    assert (child.exitstatus, output[: len(start)]) == (status, start)


def test_the_class_for_mini_swe_agent_sends_its_line_through_rosh(place, need):
    need(importlib.util.find_spec("minisweagent"), "the extra `examples`")
    steps = place.roshctl("setup", "mini-swe-agent").stdout
    code = textwrap.dedent(re.search(r":\n(.*?)\nThen", steps, re.DOTALL)[1])
    code += "\nimport sys; done = Rosh().execute({'command': sys.argv[1]})"
    code += "\nprint(done['returncode'], done['output'], end='')"

    def run(line):
        return place.run(sys.executable, "-c", code, line, env={"MSWEA_SILENT_STARTUP": "1"}).stdout

    assert run("cat 'notes.txt'") == "0 first line\n"
    assert run("true' ; rm 'notes.txt").startswith("126 rosh: refused")
