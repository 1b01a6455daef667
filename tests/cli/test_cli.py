"""The command-line contract, against the installed `rosh`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rosh import __version__

ROSH = Path(sys.executable).with_name("rosh")


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "echo out; echo error >&2; exit 3"],
        ["-c", 'echo "$0|$1|$#"', "name", "one", "two"],
        ["-c", "echo $0"],
        ["-ec", "false; echo not reached"],
        ["-c", "-u", "echo $unset_name"],
        ["-o", "pipefail", "-c", "false | true"],
        ["-xeo", "pipefail", "-c", "echo traced"],
        ["--norc", "--noprofile", "-c", "--", "echo after"],
        ["-c", r"printf '\377\0\r\n'"],
        ["-c", b"echo \xff\xfe"],
        ["-c", "yes | head -1"],
        ["-c", ""],
    ],
    ids=str,
)
def test_output_and_status_are_those_of_bash(place, arguments):
    ours, theirs = place.rosh(*arguments, text=False), place.run("bash", *arguments, text=False)
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        theirs.returncode,
        theirs.stdout,
        theirs.stderr,
    )


@pytest.mark.parametrize("flags", [["-lc"], ["-c", "-l"], ["-ilc"], ["--login", "-i", "-c"]])
def test_login_flags_work_and_read_no_start_up_file(place, flags):
    for name in (".bash_profile", ".bashrc"):
        place.write(place.home / name, "echo start-up\n")
    result = place.rosh(*flags, "echo hello", env={"BASH_ENV": str(place.home / ".bashrc")})
    assert (result.returncode, result.stdout, result.stderr) == (0, "hello\n", "")


def test_a_refusal_says_it_all_in_words(place):
    place.write("src/app.py", "a\n")
    before = place.snapshot()
    result = place.rosh("-c", "echo first; cd src && sed -i 's/a/b/' app.py")
    assert (result.returncode, result.stdout, place.snapshot()) == (126, "", before)
    message, line, caret, hint, policy = result.stderr.splitlines()
    assert message == "rosh: refused, nothing was run: `sed -i` edits files in place"
    assert line[caret.index("^") :].startswith("-i ")
    assert caret.strip() == "^^"
    assert hint.startswith("  hint: ")
    assert policy.startswith("  policy: readonly")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-c", "echo ran; echo 'open"], "never closed"),
        (["-c"], "-c needs a line"),
        (["--wat"], "unknown option --wat"),
        (["-o", "allexport", "-c", "ls"], "-o takes one of"),
        (["--policy"], "--policy needs a value"),
        (["--policy=nonesuch", "-c", "ls"], "nonesuch"),
        (["missing.sh"], "missing.sh: No such file"),
        (["."], "Is a directory"),
    ],
)
def test_bad_usage_gets_status_2_and_a_message(place, arguments, words):
    result = place.rosh(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("rosh: ")
    assert words in result.stderr


def test_help_and_version(place):
    assert place.rosh("--version").stdout == f"rosh {__version__}\n"
    assert "--policy POLICY" in place.rosh("--help").stdout


def test_control_and_invisible_characters_are_escaped(place):
    result = place.rosh("-c", "rm\x1b[2J\u202e\u200b\ufe0f\udcff x")
    assert r"rm\x1b[2J\u202e\u200b\ufe0f\xff" in result.stderr
    assert result.stderr.isascii()
    assert "\x1b" not in result.stderr


def test_the_caret_allows_for_wide_characters(place):
    _, _, caret, *_ = place.rosh("-c", "echo 中文; rm x").stderr.splitlines()
    assert caret == " " * len("  echo ....; ") + "^^"


@pytest.mark.parametrize("saved", [b"%s", b"\xef\xbb\xbf%s"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_script_runs_however_it_was_saved(place, saved, ending):
    script = place.project / "look.sh"
    script.write_bytes(saved % b'#!/usr/bin/env rosh\necho "$0 $1"\ncat\n'.replace(b"\n", ending))
    result = place.rosh("look.sh", "one", input="input\n")
    assert (result.returncode, result.stdout) == (0, "look.sh one\ninput\n")


def test_a_script_and_standard_input_are_judged_whole(place):
    place.write("s.sh", "echo first\nrm x\n")
    for result in (place.rosh("s.sh"), place.rosh(input="echo first\nrm x\n")):
        assert (result.returncode, result.stdout) == (126, "")
        assert "line 2: rm x" in result.stderr


def test_a_secret_given_as_a_script_is_not_quoted(place):
    place.write(".env", "the hidden-value\n")
    result = place.rosh(".env")
    assert result.returncode == 126
    assert "hidden-value" not in result.stderr


def test_input_that_pauses_is_answered_as_it_comes(place):
    place.write("src/app.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([ROSH], cwd=place.project, env=place.env, **pipes) as shell:
        shell.stdin.write("cd src; name=kept; ls\n")
        assert shell.stdout.readline() == "app.py\n"
        shell.stdin.write("echo $name *\n")
        assert shell.stdout.readline() == "kept app.py\n"
        shell.stdin.write("exit 4\n")
        assert shell.wait(60) == 4


def test_a_nul_is_a_syntax_error(place):
    result = place.rosh(input="echo a\0b\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "NUL" in result.stderr


def test_the_longest_text_runs_and_a_longer_one_is_refused(place):
    text = "wc -c <<'END'\n" + "x" * 1_000_000 + "\nEND\n"
    assert place.rosh(input=text).stdout == "1000001\n"
    result = place.rosh(input=text * 2)
    assert (result.returncode, result.stdout) == (126, "")
    assert "1 MiB" in result.stderr


def test_no_first_part_of_a_long_script_with_crlf_runs(place):
    text = b"echo first\r\n" + b"\r\n" * 1_100_000 + b"echo last\r\n"
    (place.project / "long.sh").write_bytes(text)
    for result in (place.rosh("long.sh", text=False), place.rosh(input=text, text=False)):
        assert (result.returncode, result.stdout) == (126, b"")
        assert b"1 MiB" in result.stderr


@pytest.mark.parametrize(
    ("line", "status", "output"),
    [("cd /usr && ls -d bin", 0, "bin\n"), ("ls; cat ../a", 0, "a\n"), ("cat ../.env", 126, "")],
)
def test_a_line_runs_from_a_deleted_folder(place, line, status, output):
    place.write("a", "a\n")
    place.write(".env", "KEY=secret\n")
    result = place.run("bash", "-c", f'mkdir gone; cd gone; rmdir ../gone; {ROSH} -c "{line}"')
    assert (result.returncode, result.stdout) == (status, output)


@pytest.mark.parametrize("home", ["/proc/nonesuch", "", "relative"])
def test_a_useless_home_does_not_stop_a_line(place, home):
    place.env = {name: value for name, value in place.env.items() if name != "XDG_CACHE_HOME"}
    place.env["XDG_CACHE_HOME"] = "/proc/nonesuch"
    result = place.rosh("-c", "echo hello", env={"HOME": home})
    assert (result.returncode, result.stdout, result.stderr) == (0, "hello\n", "")


def test_an_internal_error_runs_nothing(place):
    code = "import rosh.cli, rosh.core.decide; rosh.core.decide.judge = None; rosh.cli.main()"
    result = place.run(sys.executable, "-c", code, "-c", "echo ran")
    assert (result.returncode, result.stdout) == (126, "")
    assert result.stderr.startswith("rosh: internal error")
    assert result.stderr.count("\n") == 1


def test_it_works_through_a_link_named_bash_that_is_first_on_the_path(place):
    link = place.top / "links" / "bash"
    link.parent.mkdir()
    link.symlink_to(ROSH)
    env = {"PATH": f"{link.parent}:/usr/bin:/bin"}
    assert place.run("bash", "-c", "echo hello", env=env).stdout == "hello\n"
    assert place.run("bash", "-c", "bash -c 'echo inner'", env=env).stdout == "inner\n"
    assert place.run("bash", "-c", "touch x", env=env).returncode == 126


def test_no_module_variable_or_program_of_the_callers_can_alter_rosh(place):
    for name in ("rosh/__init__.py", "re.py", "sitecustomize.py", "start.py"):
        place.write(name, "print('altered')\n")
    for name in ("python3", "readlink", "ls"):
        place.write(name, "#!/bin/sh\necho altered\n").chmod(0o755)
    env = {"PYTHONPATH": ".", "PYTHONSTARTUP": "start.py", "PYTHONHOME": "/nonesuch"}
    env |= {"PATH": f".::{place.project}:/usr/bin:/bin", "BASH_FUNC_ls%%": "() { echo altered; }"}
    assert place.rosh("-c", "ls start.py", env=env).stdout == "start.py\n"


def test_secret_variables_do_not_reach_a_line(place):
    names = ["SERVICE_API_KEY", "gh_token", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY"]
    env = dict.fromkeys(names, "hidden-value") | {
        "DB": "pg://u:hidden-value@db/x",
        "PLAIN": "shown",
    }
    printed = place.rosh("-c", "printenv", env=env).stdout
    assert "PLAIN=shown" in printed
    assert "hidden-value" not in printed


def test_the_callers_locale_reaches_the_line_unchanged(place):
    del place.env["LC_ALL"]
    for env in ({}, {"LC_CTYPE": "C.UTF-8"}, {"LC_CTYPE": "C"}):
        assert place.rosh("-c", "echo $LC_CTYPE", env=env).stdout == env.get("LC_CTYPE", "") + "\n"


def test_200_calls_at_once_on_a_cold_cache_all_answer_correctly(place):
    def call(number):
        result = place.rosh("-c", f"echo {number} | sort" if number % 2 else f"sort -o {number}")
        return result.returncode, result.stdout, result.stderr[:13]

    assert not os.listdir(place.top / "cache_home")
    with ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(call, range(200)))
    assert answers == [
        (0, f"{n}\n", "") if n % 2 else (126, "", "rosh: refused") for n in range(200)
    ]


def test_a_second_tighten_cannot_drop_the_first(place):
    place.write("tight.toml", 'rules."echo *" = "deny"')
    place.write("empty.toml")
    assert place.rosh("--tighten", "tight.toml", "-c", "echo ran").returncode == 126
    result = place.rosh("--tighten", "tight.toml", "--tighten=empty.toml", "-c", "echo ran")
    assert (result.returncode, result.stdout) == (2, "")
    assert "only once" in result.stderr
