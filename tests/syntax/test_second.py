import subprocess
import sys

import pytest

from rosh.syntax import parse
from rosh.syntax.second import disagreement


@pytest.mark.parametrize(
    "text",
    [
        *["", " \n", "# a\n  # b", "# a\nls # b\n", "ls -l | head -1 && pwd; ls &", "a=1 b=2 ls"],
        *['\\ls; "ls"; l"s"', "l\\\ns \\\n -l", "ls 2>&1 >/dev/null <f &>/dev/null", "ls |& cat"],
        *['echo "$(pwd)" `ls` <(ls)', "x=$(ls); $x", "awk '{print $(NF)}' f", "[ -f a ] || ! ls"],
        *['for f in *; do wc "$f"; done', "if a; then (b); else { c; }; fi", "f() { ls; }; f"],
        *["cat <<E\n$(pwd)\nE\nls", "cat <<<a", "export a=1", "while read a; do ls; done <f"],
    ],
)
def test_the_parsers_agree_on_ordinary_lines(text):
    assert disagreement(text, parse(text)) is None


@pytest.mark.parametrize(
    ("text", "misread_as", "finding"),
    [
        ("ls; rm f", "ls", "a command, `rm`,"),
        ("ls; rm f", "ls; ls f", "a command, `rm`,"),
        ("ls; ls", "ls", "a command, `ls`,"),
        ("ls $(rm f)", "ls $f", "a command, `rm`,"),
        ("x=`rm f`", "x=1", "a command, `rm`,"),
        ("ls <$(rm f)", "ls <f", "a command, `rm`,"),
        ("f() { rm f; }", "", "a command, `rm`,"),
        ("ls; 'rm' f", "ls", "a command"),
        ("ls >f", "ls <f", "a redirect, `>`,"),
        ("{ ls; } >>f", "{ ls; }", "a redirect, `>>`,"),
    ],
)
def test_what_the_first_parser_missed_is_named(text, misread_as, finding):
    assert disagreement(text, parse(misread_as)) == f"finds {finding} that the first did not"


@pytest.mark.parametrize("text", ["echo $((1))", "case a in a) ls;; esac", "echo a'${'"])
def test_a_line_on_which_bashlex_fails_or_loops_is_a_disagreement(text):
    profiler = sys.getprofile()
    assert disagreement(text, parse(text)) == "cannot read this line"
    assert sys.getprofile() is profiler


def test_an_oversize_line_is_a_disagreement():
    text = "ls " + "a" * 100_000
    assert disagreement(text, parse(text)) == "cannot read a line this large"


def test_bashlex_is_imported_late_and_neither_writes_nor_prints():
    program = """
import os, sys
def audit(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        print("wrote", arguments[0])
sys.addaudithook(audit)
from rosh.syntax import parse, second
print("bashlex" in sys.modules, second.disagreement("ls", parse("ls")), "bashlex" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("False None True\n", "")
