"""rosh.Shell, as a program uses it."""

import asyncio
import importlib.util
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import rosh
from rosh.run import overlay, sandbox
from tests.review.desk import Desk

# One child is in a process group of its own.
FAMILY = "echo ready; sleep 300 & timeout 300 sleep 300 & wait"


@pytest.fixture
def make(place, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")
    place.write("sub/a.txt", "text\n")
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            rosh.Shell(place.project, **{"env": place.env} | options)
        )


@pytest.fixture
def shell(make):
    return make()


def sleepers(place):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            sleeping = (process / "comm").read_text() == "sleep\n"
            if sleeping and bytes(place.home) in (process / "environ").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("line", "given", "expected"),
    [
        ("cat sub/a.txt; echo bad >&2; exit 7", None, ("text\n", "bad\n", 7)),
        ("cat", None, ("", "", 0)),
        ("rev", "é1\n", ("1é\n", "", 0)),
        ("wc -c", b"\xff" * 999_999, ("999999\n", "", 0)),
        (r"printf '\xff'", None, ("\ufffd", "", 0)),
        ("ls /proc/self/fd", None, ("0\n1\n2\n3\n", "", 0)),
        ("cat <(echo a)", None, ("a\n", "", 0)),
    ],
    ids=range(7),
)
def test_streams_and_status_are_bashs(shell, line, given, expected):
    assert shell.run(line, input=given) == rosh.Result(*expected)


def test_a_refusal_is_a_result_with_its_reasons(shell, place):
    check, result = shell.check("ls; rm -r sub"), shell.run("ls; rm -r sub")
    assert (check.verdict, check.basis, check.reasons[0].start) == ("ask", None, 4)
    assert (result.stdout, result.status, result.refused) == ("", 126, True)
    assert result.stderr.startswith("rosh: refused") and result.reasons == check.reasons
    assert (place.project / "sub").exists()
    assert (shell.run("if").status, shell.run("ls\0").refused) == (2, True)


def test_the_folder_and_variables_last_and_a_check_sees_them(shell, place):
    place.write("sub/.env", "KEY=secret\n")
    shell.run("cd sub; name=.env; n=3; false")
    assert shell.run("echo $? $n; cat a.txt").stdout == "1 3\ntext\n"
    assert shell.folder == f"{place.project}/sub"
    assert shell.check("cat $name").verdict != "allow"


def test_a_slow_line_does_not_undo_a_cd_beside_it(shell, place):
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(shell.run, "sleep 300")
        until(lambda: sleepers(place))
        shell.run("cd sub")
        os.kill(sleepers(place)[0], signal.SIGKILL)
        slow.result()
    assert shell.run("ls").stdout == "a.txt\n"


def test_a_line_for_a_deleted_folder_runs_nowhere_else(shell, place):
    (gone := place.project / "gone").mkdir()
    shell.run("cd gone")
    gone.rmdir()
    lost = shell.run("ls")
    assert lost.refused and f"has moved to {place.project}" in lost.stderr
    assert shell.run("ls").stdout == "sub\n"


def test_long_output_is_cut_in_the_middle_and_says_so(shell):
    result = shell.run("seq 100000", max_output=20)
    assert result.stdout == "1\n2\n3\n4\n5\n\n[rosh: 588,875 bytes were cut out here]\n99\n100000\n"
    assert [note.code for note in result.notes] == ["cut"] and "rosh: note: " in result.stderr
    assert len(shell.run("seq 100000", max_output=None).stdout) == 588_895
    assert shell.run("seq 10", max_output=21).notes == ()


def test_a_time_out_ends_every_process_and_keeps_the_output(shell, place):
    result = shell.run(FAMILY, timeout=2)
    assert (result.stdout, result.status, result.notes[0].code) == ("ready\n", 124, "limit")
    assert not sleepers(place)
    assert shell.run("echo $?").stdout == "124\n"
    assert shell.run("yes", timeout=0.3).status == shell.run("sleep 9", timeout=0).status == 124


def test_cancelling_ends_every_process_before_it_returns(shell, place):
    async def main():
        task = asyncio.ensure_future(shell.arun(FAMILY))
        await asyncio.to_thread(until, lambda: len(sleepers(place)) == 2)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not sleepers(place)
        return await shell.arun("echo on")

    assert asyncio.run(main()).stdout == "on\n"


def test_a_background_job_ends_with_its_line(shell, place):
    assert [note.code for note in shell.run("sleep 300 &").notes] == ["background"]
    assert not sleepers(place)


def test_closing_ends_the_lines_that_run(shell, place):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(shell.run, FAMILY)
        until(lambda: len(sleepers(place)) == 2)
        shell.close()
        with pytest.raises(ValueError, match="closed"):
            running.result()
    assert not sleepers(place)


def test_no_line_outlives_a_killed_caller(make, place):
    code = f"import rosh; rosh.Shell('.').run({FAMILY!r})"
    with subprocess.Popen([sys.executable, "-c", code], env=place.env, cwd=place.project) as caller:
        until(lambda: len(sleepers(place)) == 2)
        caller.kill()
    until(lambda: not sleepers(place))


def test_threads_and_tasks_each_get_their_own_answer(shell):
    lines, wanted = [f"echo {n}" for n in range(12)], [f"{n}\n" for n in range(12)]

    async def main():
        return await asyncio.gather(*map(shell.arun, lines[:4]))

    with ThreadPoolExecutor(4) as pool:
        assert [result.stdout for result in pool.map(shell.run, lines)] == wanted
    assert [result.stdout for result in asyncio.run(main())] == wanted[:4]


CALLER = """
import gc, os, signal, sys, threading, rosh
assert [name for name in sys.modules if name.startswith("rosh")] == ["rosh"]
os.register_at_fork(before=lambda: print("forked"))
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})

def condition():
    handlers = [signal.getsignal(number) for number in range(1, 32)]
    mask, files = signal.pthread_sigmask(signal.SIG_BLOCK, ()), os.listdir("/proc/self/fd")
    return handlers, mask, files, os.getcwd(), dict(os.environ), threading.active_count()

before = condition()
shell = rosh.Shell(".")
assert shell.run("cd /; grep -cE 'Sig(Blk|Ign):.0+$' /proc/self/status").stdout == "2\\n"
assert shell.run("rm a").refused and shell.run("sleep 30", timeout=0.2).status == 124
shell.run("true")
del shell
assert condition() == before
"""


def test_the_caller_is_left_as_it_was_and_nothing_is_printed(make, place):
    done = place.run(sys.executable, "-W", "error", "-c", CALLER)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_fork_of_the_caller_gets_workers_of_its_own(make, place):
    code = """
import os, rosh
shell = rosh.Shell(".")
child = os.fork()
assert all(shell.run(f"echo {child}").stdout == f"{child}\\n" for _ in range(10))
if child:
    assert os.wait()[1] == 0 and shell.run("true").status == 0
"""
    assert place.run(sys.executable, "-c", code).returncode == 0


def test_a_module_in_the_workspace_is_never_imported(make, place, monkeypatch):
    place.write("socket.py", "raise SystemExit(9)")
    monkeypatch.chdir(place.project)
    monkeypatch.setenv("PYTHONPATH", str(place.project))
    assert make().run("echo ok").stdout == "ok\n"


@pytest.mark.parametrize("answer", [True, False, "no", 1, None])
def test_only_true_from_the_callback_approves(make, place, answer):
    asked = []
    shell = make(ask=lambda question: asked.append(question) or answer)
    assert shell.run("touch made").refused is (answer is not True)
    assert (place.project / "made").exists() is (answer is True)
    assert shell.run("sudo ls").refused and shell.run("ls").status == 0
    [question] = asked
    assert (question.line, question.risk) == ("touch made", "safe-rw")
    assert "touch" in question.explanation[0] and "touch" in question.reasons[0].message


def test_an_async_callback_is_awaited_and_its_time_is_not_the_lines(make, place):
    async def approve(_):
        await asyncio.sleep(2.1)
        return True

    shell = make(ask=approve)
    with pytest.raises(TypeError, match="arun"):
        shell.run("touch made")
    assert not (place.project / "made").exists()
    assert asyncio.run(shell.arun("touch made", timeout=2)).status == 0


def test_a_line_that_is_cancelled_while_it_is_asked_about_never_runs(make, place):
    async def main():
        async def dither(_):
            task.cancel()
            await asyncio.sleep(0.1)
            return True

        task = asyncio.ensure_future(make(ask=dither).arun("touch made"))
        await asyncio.wait([task])
        await asyncio.sleep(0.5)

    asyncio.run(main())
    assert not (place.project / "made").exists()


def test_without_a_callback_the_console_is_asked(make, place):
    with Desk(place) as desk, ThreadPoolExecutor() as pool:
        assert make(ask="nobody").run("touch made").refused
        result = pool.submit(make().run, "touch made", 60)
        desk.wait_for_question("touch made")
        desk.send("y")
        assert result.result().status == 0 and (place.project / "made").exists()


def test_an_edit_of_the_policy_applies_to_the_next_line(shell, place):
    assert shell.is_read_only() and not shell.run("ls").refused
    place.write(".rosh.toml", '[rules]\n"ls *" = "deny"\n')
    assert shell.run("ls").refused and "`ls *`" in shell.instructions()
    own = place.write(place.config / "policy.toml", "sandbox = \n")
    with pytest.raises(rosh.PolicyError, match=r"policy\.toml:1"):
        shell.run("pwd")
    own.write_text('[rules]\n"touch *" = { verdict = "allow", confine = false }\n')
    assert not shell.is_read_only()


def test_a_draft_keeps_its_files_and_jobs_and_is_not_read_only(make, place, need):
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    shell = make(policy="draft")
    try:
        assert not shell.is_read_only()
        assert shell.run("echo kept >new; sleep 300 >/dev/null 2>&1 &").status == 0
        assert shell.run("cat new").stdout == "kept\n" and not (place.project / "new").exists()
        assert len(sleepers(place)) == 1
        for folder in ("only-here", "/tmp/only-here"):
            shell.run(f"mkdir {folder} && cd {folder}")
            assert shell.run("pwd").stdout.endswith(f"{folder}\n")
    finally:
        place.roshctl("draft", "discard", "--all")
    until(lambda: not sleepers(place))


def test_a_worker_that_had_to_parse_the_policy_gives_way_to_a_lighter_one(shell):
    def worker():
        shell.run("echo")
        return shell._pool._idle[-1]

    first = worker()
    for _ in range(8):
        shell.run("echo")
    assert first.heavy and not first.alive and not worker().heavy


def test_async_with_closes_the_shell(shell):
    async def use():
        async with shell as entered:
            return await entered.arun("echo a")

    assert asyncio.run(use()).stdout == "a\n"
    with pytest.raises(ValueError, match="closed"):
        shell.run("echo b")


def test_the_variables_are_those_given_less_the_secrets(make, place):
    shell = make(env=place.env | {"COLOUR": "red", "API_TOKEN": "hidden"})
    assert shell.run("printenv COLOUR API_TOKEN").stdout == "red\n"


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda make: make(policy="redonly"), rosh.PolicyError, "did you mean `readonly`"),
        (lambda make: rosh.Shell("/nonexistent"), NotADirectoryError, "/nonexistent"),
        (lambda make: make(env={"N": 1}), TypeError, "must be a str"),
        (lambda make: make(ask=True), ValueError, "must be a function"),
        (lambda make: make().run(["ls"]), TypeError, "shlex.join"),
        (lambda make: make().run("ls", max_output=-1), ValueError, "negative"),
        (lambda make: make().run("ls", max_output=1e6), TypeError, "whole number"),
        (lambda make: make().run("ls", timeout=-1), ValueError, "None sets no limit"),
        (lambda make: make().run("ls", timeout=float("nan")), ValueError, "0 or more"),
        (lambda make: asyncio.run(make().arun("ls", "5")), TypeError, "number of seconds"),
        (lambda make: make().run("ls", input=0), TypeError, "str or bytes"),
    ],
)
def test_a_callers_mistake_is_named(make, mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(make)


def test_a_program_that_uses_it_is_type_checked(place, need):
    need(importlib.util.find_spec("mypy"), "mypy")
    place.write("use.py", 'import rosh\nstatus: str = rosh.Shell(".").run("ls").status\n')
    done = place.run(sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py")
    assert 'expression has type "int"' in done.stdout and "Found 1 error" in done.stdout


def test_the_manuals_first_example_prints_what_the_page_shows(make, place):
    page = (Path(__file__).parents[2] / "docs/library.md").read_text()
    program, shown = re.findall(r"^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[:2]
    place.write("src/app.py", "def greet(name):\n    return name\n")
    assert place.run(sys.executable, "-c", program).stdout == shown
