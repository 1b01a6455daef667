"""Running a permit on descriptors that the caller names, from any thread."""

import os
from concurrent.futures import ThreadPoolExecutor

from rosh.run import run
from rosh.run.permit import Permit, Restrictions, Streams


def through_files(arena, text, given=""):
    with (
        open(os.memfd_create("in"), "w+") as stdin,
        open(os.memfd_create("out"), "w+") as stdout,
        open(os.memfd_create("err"), "w+") as stderr,
    ):
        os.pwrite(stdin.fileno(), given.encode(), 0)
        streams = Streams(stdin.fileno(), stdout.fileno(), stderr.fileno())
        status = run(Permit(text, str(arena.work), arena.env, Restrictions()), streams).status
        return status, *(os.pread(f.fileno(), 999, 0).decode() for f in (stdout, stderr))


def test_a_line_gets_the_named_streams_and_no_others(arena, capfd):
    assert through_files(arena, "cat; echo bad >&2; exit 7", "in\n") == (7, "in\n", "bad\n")
    assert capfd.readouterr() == ("", "")


def test_streams_can_change_places(arena, capfd):
    run(Permit("echo out; echo err >&2", "/", arena.env, None), Streams(stdout=2, stderr=1))
    assert capfd.readouterr() == ("err\n", "out\n")


def test_lines_run_side_by_side_off_the_main_thread(arena):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: through_files(arena, f"echo {n}; exit {n}"), range(12)))
    assert results == [(n, f"{n}\n", "") for n in range(12)]
