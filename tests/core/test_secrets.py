"""Which lines get a supervisor, what is hidden from them, and what happens where there is none."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rosh.core import secrets
from rosh.judge.files import unsupervised
from rosh.judge.files.disk import Disk
from rosh.judge.files.secrets import Secrets
from rosh.run import overlay, sandbox
from rosh.run.sandbox import kernel, linux
from rosh.run.sandbox.confinement import Supervision
from rosh.run.supervisor.secrets import Names

BIN = Path(sys.executable).parent
SECRET = "CANARY"


@pytest.fixture
def project(place, need):
    need(not (sandbox.obstacle() or sandbox.system().supervisor_obstacle()), "a supervisor")
    for name in ("app.py", "src/a.py", "logs/app.log"):
        place.write(name, "ordinary\n")
    place.write(place.home / ".ssh/id_ed25519", SECRET)
    place.write(place.home / "app.log", "one\n")
    place.write(".env", SECRET)
    place.git("init", "-q")
    return place


def supervised(shell, line):
    decision = shell.decide(line)
    assert decision.judgement.verdict == "allow"
    return secrets.choose(decision).supervision is not None


@pytest.mark.parametrize(
    "line",
    [
        "cat app.py | head -1",
        "grep -r x .",
        "git status",
        "sleep 1",
        "tail -f ~/app.log",
        "tail -F logs/app.log",
        "while read -r row; do echo; done <app.py",
        "find . -name '*.py' -exec grep -n x {} +",
        r"find src logs -type f -exec cat {} \;",
    ],
)
def test_a_line_whose_files_are_known_needs_no_supervisor(project, line):
    assert not supervised(project.shell(), line)


@pytest.mark.parametrize(
    "line",
    [
        "cat $(echo app.py)",
        "find . | xargs cat",
        "tail -F ~/app.log",
        "sleep 1; grep -r x src",
        "sleep 1; cat src/*",
        "watch grep -r x src",
        "while ! grep -r x src; do :; done",
        "find . -exec cat {}.x +",
        r"find . -exec cat {}/../../other/x \;",
        "find . -execdir cat {} +",
        "find . -exec env -C .. cat {} +",
        "find . -exec sh -c 'cat \"$1\"' _ {} +",
        "find . -exec cat $file {} +",
        "find $(pwd) -exec cat {} +",
        "find .env -exec cat {} +",
        "find ~/.ssh -exec cat {} +",
        "find /proc -name environ -exec cat {} +",
    ],
)
def test_a_line_that_may_meet_an_unknown_file_is_supervised(project, line):
    assert supervised(project.shell(), line)


def test_find_hands_its_reader_no_secret_through_a_link(project):
    other = project.write(project.top / "other/.env", SECRET)
    os.symlink(other, project.project / "src/to_file")
    os.symlink(
        project.write(project.top / "third/prod.env", SECRET).parent, project.project / "src/d"
    )
    for line in ("find src -exec grep -sr . {} +", "find -L src -type f -exec cat {} +"):
        assert not supervised(project.shell(), line)
        assert project.rosh("-c", line).stdout.count("ordinary") > 0
        assert SECRET not in project.rosh("-c", line).stdout


@pytest.mark.parametrize(
    ("tests", "noted"),
    [
        ("-name '*.py' -not -path './.git/*'", False),
        (r"\( -name '*.py' -o -name '*.md' \)", False),
        ("-type f", True),
        ("-iname '.E*'", True),
        ("! -name '*.py'", True),
        (r"\( -name '*.py' -o -size -9 \)", True),
    ],
)
def test_find_says_that_it_left_out_a_secret_which_it_may_have_chosen(project, tests, noted):
    notes = project.shell().check(f"find . {tests} -exec grep -s x {{}} +").notes
    expected = ["1 secret file was left out of the search: .env"] if noted else []
    assert [note.message for note in notes] == expected


def test_with_no_supervisor_a_note_says_that_git_may_misjudge_a_secret(project):
    shell, line = project.shell(), "git status; cat $(ls)"
    shell.assume(no_supervisor=lambda: "there is no listener")
    assert not shell.check(line).notes
    project.git("add", ".env")
    assert [note.code for note in shell.check(line).notes] == ["hidden-secret"]


def test_a_file_system_that_forgets_landlocks_rules_gets_a_supervisor(project, monkeypatch):
    assert not supervised(project.shell(), "grep -r x .")
    monkeypatch.setattr(linux, "_FORGETFUL", (kernel.file_system(str(project.project)),))
    assert supervised(project.shell(), "grep -r x .")


def test_the_supervisor_calls_secret_what_the_judge_does(project):
    rules = '[paths]\n"*/vault/*" = "deny"\n"*/vault/*.txt" = "allow"\n"~/a?c/*.x" = "ask"\n'
    policy = project.shell(str(project.write("p.toml", f'extends = "readonly"\n{rules}'))).policy
    judge = Secrets(policy, str(project.home), Disk())
    names = Names(Supervision("p", judge.patterns()), frozenset())
    written = [pattern for patterns in judge.patterns() for pattern, _ in patterns]
    filled = {p.replace("*", star).replace("?", "b") for p in written for star in ("", "a", "a/b")}
    paths = {
        os.path.normpath("/" + f"{path}{end}".lstrip("/")) for path in filled for end in ("", "x")
    }
    files = {path for path in paths if not os.path.isdir(path)}
    hidden = set(filter(judge.rule, files))
    assert set(filter(names.hide, files)) == hidden and 100 < len(hidden) < len(files)


def test_a_followed_log_survives_rotation_beside_a_secret(project):
    log, command = project.home / "app.log", [BIN / "rosh", "-c", "timeout 60 tail -F ~/app.log"]
    options = {"cwd": project.project, "env": project.env, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as line:
        try:
            assert line.stdout.readline() == "one\n"
            log.rename(project.home / "app.log.1")
            log.write_text("two\n")
            assert line.stdout.readline() == "two\n"
        finally:
            line.terminate()


def test_a_computed_path_reads_no_secret_of_another_project(project):
    project.write(project.top / "other/.env", SECRET)
    project.write(project.top / "other/README", "notes\n")
    done = project.rosh("-c", "cat $(echo ../other/.env ../other/README)")
    assert done.stdout == "notes\n"
    assert f"hidden from the line: {project.top}/other/.env\n" in done.stderr


@pytest.mark.parametrize("policy", ["readonly", "dev"])
def test_only_git_reads_the_secret_that_it_tracks(project, need, policy):
    project.git("add", ".env", "app.py")
    project.git("commit", "-qm", "Start")
    os.utime(project.project / ".env", (1, 1))  # so git has to read it
    line = "git status -suno; cat $(echo .env)"
    if policy == "dev":
        need(not overlay.obstacle(project.env["PATH"]), "an overlay")
        project.write("Makefile", "all:\n\t@git status -suno; cp /bin/cat git; ./git .env\n")
        line = "make -s"
    done = project.rosh("--policy", policy, "-c", line)
    assert done.stdout == "" and "hidden from the line: .env\n" in done.stderr


def test_a_script_cannot_have_git_read_a_secret_by_adding_it(project, need):
    need(not overlay.obstacle(project.env["PATH"]), "an overlay")
    claim = "git update-index --add --cacheinfo 100644,$$(git hash-object -w app.py),.env"
    show = "git cat-file blob $$(git hash-object -w --stdin-paths <list)"
    project.write("list", ".env\n")
    project.write("Makefile", f"all:\n\t@{claim}; git ls-files; {show}\n")
    assert SECRET in project.run("make", "-s").stdout
    project.git("rm", "-qf", "--cached", ".env")
    assert project.rosh("--policy", "dev", "-c", "make -s").stdout == ".env\n"


def deep_secret(place):
    folder = os.open(place.project / "src", os.O_RDONLY)
    for _ in range(25):
        os.mkdir("d" * 200, dir_fd=folder)
        inner = os.open("d" * 200, os.O_RDONLY, dir_fd=folder)
        os.close(folder)
        folder = inner
    with open(os.open(".env", os.O_WRONLY | os.O_CREAT, dir_fd=folder), "w") as file:
        file.write(SECRET)
    os.close(folder)


def test_a_tree_that_cannot_be_searched_is_supervised_or_else_refused(project):
    deep_secret(project)
    done = project.rosh("-c", "grep -rh . src")
    assert done.stdout == "ordinary\n"
    shell = project.shell()
    shell.assume(no_supervisor=lambda: "there is no listener")
    assert [reason.code for reason in shell.check("grep -r . src").refusals] == ["unsearched"]


def test_a_folder_that_can_be_entered_and_not_listed_is_a_gap(project, monkeypatch):
    def scandir(path, real=os.scandir):  # root can list anything
        if path.endswith("/logs"):
            raise PermissionError
        return real(path)

    shell = project.shell()
    monkeypatch.setattr(os, "scandir", scandir)
    assert supervised(shell, "grep -r x .")
    shell.assume(no_supervisor=lambda: "there is no listener")
    assert shell.check("cat $file").verdict == "ask"


def test_with_no_supervisor_a_search_hides_the_secrets_or_the_line_is_refused(project, monkeypatch):
    project.write(project.top / "other/deep/er/.env", SECRET)
    shell, line = project.shell(), "find ../other | xargs cat"
    shell.assume(no_supervisor=lambda: "there is no listener")
    hiding = secrets.choose(shell.decide(line))
    assert not hiding.supervision
    assert {f"{project.project}/.env", f"{project.top}/other/deep/er/.env"} <= hiding.hidden
    monkeypatch.setattr(unsupervised, "MOST_NAMES", 1)
    (refusal,) = shell.check(line).refusals
    assert (refusal.weight, refusal.code) == ("ask", "unsearched")


def test_under_another_listener_there_is_no_supervisor(project):
    nested = """
from rosh.run.sandbox import kernel, seccomp, system
kernel.forbid_new_privileges()
seccomp.listen_to_nothing()
print(system().supervisor_obstacle().code)"""
    assert project.run(sys.executable, "-c", nested).stdout == "no-listener\n"


def test_a_proved_line_loads_nothing_of_the_supervisor(project):
    command = [sys.executable, "-I", "-X", "importtime", "-c", "from rosh.cli import main; main()"]
    loaded = [project.run(*command, "-c", line).stderr for line in ("cat app.py", "cat $(ls)")]
    assert ["rosh.run.supervisor" in report for report in loaded] == [False, True]


def test_a_line_is_supervised_on_a_terminal_too(project):
    done = project.rosh("--pty", "-c", "cat $(echo .env app.py)")
    assert "ordinary" in done.stdout and SECRET not in done.stdout
    assert "hidden from the line: .env" in done.stderr
