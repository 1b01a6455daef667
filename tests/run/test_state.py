"""The folder, variables and status that pass from one line to the next."""

import pytest

from rosh.base.call import Call, State
from rosh.base.errors import RunError
from rosh.run import state
from rosh.run.permit import Result
from tests.run.by_hand import CONFINED, run_by_hand

AWKWARD = 'it\'s "$(touch made)" `x` \\ \n\x01\x7f é \udcff !'


@pytest.fixture(params=[CONFINED, None], ids=["confined", "unconfined"])
def line(request, arena):
    def carry(text, flags=(), **fields):
        start = State(str(arena.work), (), {}, frozenset(), {}, 0)._replace(**fields)
        return run_by_hand(text, arena.env, request.param, Call(flags, (), start))

    return carry


def test_a_line_that_changes_nothing_reports_nothing(arena, line):
    assert line("ls | cat") == Result(0, State(str(arena.work), (), {}, frozenset(), {}, 0))


def test_a_state_comes_back_as_it_went_in(arena, line):
    odd = arena.work / AWKWARD
    odd.mkdir()
    fields = {
        "folder": str(odd),
        "stack": ("/usr", str(odd), "/"),
        "variables": {"a": AWKWARD, "b": "", "OLDPWD": "/etc", "HOME": "/usr", "LC_ALL": "C.UTF-8"},
        "exported": frozenset({"a", "HOME", "OLDPWD"}),
        "arrays": {"none": (), "one": ("",), "many": (AWKWARD, "*", "[1]=x")},
    }
    assert line(":", **fields).state == State(**fields, status=0)
    assert not list(odd.iterdir())


def test_what_a_line_sets_is_reported(arena, line):
    found = line("cd /usr; pushd /etc; a=1; export b=2; c=(x 'y z'); unset d", variables={"d": "4"})
    assert (found.state.folder, found.state.stack) == ("/etc", ("/usr",))
    assert found.state.variables == {"a": "1", "b": "2", "OLDPWD": "/usr"}
    assert found.state.exported - {"OLDPWD"} == {"b"}
    assert found.state.arrays == {"c": ("x", "y z")}


def test_a_folder_keeps_its_logical_name(arena, line, capfd):
    (arena.work / "link").symlink_to("/usr")
    assert line("pwd; cd ..", folder=f"{arena.work}/link").state.folder == str(arena.work)
    assert capfd.readouterr().out == f"{arena.work}/link\n"


def test_nothing_runs_in_a_folder_that_is_gone(arena, line):
    with pytest.raises(RunError, match=r"cannot enter .*gone"):
        line("true", folder=f"{arena.work}/gone")


@pytest.mark.parametrize("padding", ["", " " * 200_000])
def test_the_status_is_restored_and_line_numbers_hold(line, capfd, padding):
    assert line(f"echo $?{padding}\nnope", flags=("-eu",), status=3).state.status == 127
    assert capfd.readouterr() == ("3\n", "bash: line 2: nope: command not found\n")


def test_a_trace_shows_only_the_line(line, capfd):
    line("echo hi", flags=("-x",), status=1, variables={"a": "1"})
    assert capfd.readouterr() == ("hi\n", "+ echo hi\n")


@pytest.mark.parametrize(
    ("text", "status", "exited"),
    [
        ("a=1; exit 4", 4, True),
        ("a=1; false; builtin exit", 1, True),
        ("a=1; f() { exit 0; }; f; false", 0, True),
        ("a=1; (exit 2)", 2, False),
        ("a=1; echo exit", 0, False),
        ("a=1; set -e; false", 1, False),
        ("a=1; set -Cu; IFS=a; printf() { :; }; exec >&-", 0, False),
    ],
)
def test_the_state_is_reported_however_the_line_ends(line, text, status, exited):
    found = line(text)
    assert (found.status, found.exited, found.state.variables) == (status, exited, {"a": "1"})


@pytest.mark.parametrize("text", ["exec true", "trap - EXIT", "printf -v a %5000000s"])
def test_a_line_may_leave_no_state(line, text):
    assert line(text) == Result(0)


def test_restoring_and_reporting_evaluate_nothing(arena, line, capfd):
    attack = "x[$(echo evaluated >&2; touch made)]"
    names = ["a;touch made", "a[$(touch made)]", "é", "", "RANDOM", "OPTIND", "SECONDS", "PS4"]
    hostile = dict.fromkeys(names, attack)
    found = line(
        f"declare -n r='{attack}'; declare -A h=([k]=v)",
        variables=hostile,
        arrays=dict.fromkeys(names, (attack,)),
    )
    assert (found.state.variables, found.state.arrays) == ({}, {})
    assert capfd.readouterr() == ("", "") and not list(arena.work.iterdir())


@pytest.mark.parametrize(
    "report",
    [b"", b"x", b":\0/\0", b":\0/\0many\0", b":\0/\0" + b"9" * 30 + b"\0", b":\0here\0" + b"0\0\0"],
)
def test_a_malformed_report_is_no_state(report):
    assert state.parse(report, 3, {}) == Result(3)
