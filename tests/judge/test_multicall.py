"""A proof holds only for the implementations that it was tested on."""

import shutil

import pytest

from rosh.judge.programs.sed import read


@pytest.fixture
def disguised(place, need):
    """A shell whose `sed` and `echo` are that program, put there in that way."""

    def make(program, way):
        real = need(shutil.which(program), program)
        (folder := place.top / "bin").mkdir()
        for path in (folder / "sed", folder / "echo"):
            if way == "link":
                path.symlink_to(real)
            elif way == "copy":
                shutil.copy(real, path)
            else:
                place.write(path, f"#!{real}\n").chmod(0o755)
        shell = place.shell(PATH=f"{folder}:{place.env['PATH']}")
        shell.assume(no_sandbox=None)
        return shell

    return make


@pytest.mark.parametrize("way", ["link", "copy", "script"])
@pytest.mark.parametrize("program", ["busybox", "toybox"])
def test_a_line_that_runs_one_is_confined(disguised, place, program, way):
    shell = disguised(program, way)
    for line in ("sed -n p a", f"{place.top}/bin/sed -n p a", "env echo"):
        judgement = shell.check(line)
        assert (judgement.verdict, judgement.basis) == ("allow", "confined")
        assert program in judgement.reasons[0].message.lower()
    assert shell.check("echo; cat a").basis == "proved"  # bash's own echo, and GNU's cat


def test_without_a_sandbox_it_is_not_run(disguised, place):
    shell = disguised("busybox", "link")
    shell = place.shell(PATH=shell.context.environment["PATH"], ROSH_SANDBOX="off")
    assert shell.check("sed -n p a").verdict == "ask"


@pytest.mark.parametrize("program", ["#\rw made", "p # x\rw made", "#\r\r;w made"])
def test_a_write_that_busybox_finds_after_a_comment_is_refused(place, need, program):
    busybox = need(shutil.which("busybox"), "busybox")
    place.run(busybox, "sed", "-n", program, input="x\n")
    assert (place.project / "made").exists()
    assert read(program).refuse


def test_a_comment_in_a_script_saved_with_crlf_is_still_proved():
    assert read("# we print\r\ns/a/b/p\r\n") == read("p")


def test_busybox_grep_searches_a_tree_that_holds_a_secret(place, need):
    (folder := place.top / "bin").mkdir()
    (folder / "grep").symlink_to(need(shutil.which("busybox"), "busybox"))
    place.write(".env", "KEY=CANARY\n")
    place.write("app.py", "KEY\n")
    done = place.rosh("-c", "grep -r KEY .", env={"PATH": f"{folder}:{place.env['PATH']}"})
    assert done.stdout == "./app.py:KEY\n"
    assert "left out of the search: .env" in done.stderr
