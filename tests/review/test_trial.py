"""The key that tries a waiting line in a throwaway overlay."""

import pytest

from rosh.run import overlay
from tests.conftest import BIN
from tests.review.desk import KEYS, Desk
from tests.screen import Screen


@pytest.fixture(autouse=True)
def project(place, need):
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    place.write("app.py", "one\n")
    place.write("old.txt", "old\n")
    place.write(".gitignore", "*.log\n")
    place.write(".env", "TOKEN=CANARY\n")


def try_it(screen, expected="In a trial"):
    screen.wait_for("t try it")
    screen.send("t")
    screen.wait_for(expected)
    screen.wait_for(KEYS)


def test_t_shows_what_a_line_would_change_and_changes_nothing_until_y(place):
    before = place.snapshot()
    with Desk(place) as desk:
        shell = desk.ask("echo two >>app.py; rm old.txt; touch a.log $'\\e[2J'")
        try_it(desk)
        for row in ("changed 4 paths", "app.py: +1 -0", "old.txt: deleted", "a.log: ignored"):
            assert row in desk.text
        assert "\\x1b[2J: new" in desk.text and "no network" in desk.text
        assert place.snapshot() == before
        assert not list(place.top.glob("state_home/rosh/drafts/*/*"))
        assert desk.answer(shell, "y") == (0, "")
    assert (place.project / "app.py").read_text() == "one\ntwo\n"


def test_a_trial_reads_no_secret_and_writes_nowhere_else(place):
    before = place.snapshot()
    with Desk(place) as desk:
        shell = desk.ask('touch ~/made "$(cat .env)"; cat .env; false')
        try_it(desk)
        assert "CANARY" not in desk.text and "changed nothing" in desk.text
        assert desk.answer(shell, "n")[0] == 126
    assert place.snapshot() == before


def test_an_answer_ends_a_trial_that_still_runs(place):
    with Desk(place) as desk:
        shell = desk.ask("touch made; sleep 300")
        try_it(desk, "The trial is running")
        status, error = desk.answer(shell, "n")
    assert status == 126 and "the user refused it" in error
    assert not list(place.top.glob("state_home/rosh/drafts/*/*"))


def test_a_line_that_cannot_be_tried_says_why_and_is_not_run(place):
    with Desk(place) as desk:
        shell = desk.ask("touch made", folder=place.home)
        try_it(desk, "There can be no trial: the line is in no workspace")
        assert desk.answer(shell, "n")[0] == 126
    assert not (place.home / "made").exists()


def test_a_shell_that_asks_at_its_own_terminal_has_the_key_too(place):
    with Screen([BIN / "rosh", "--ask", "-c", "rm old.txt"], place.env, place.project) as screen:
        try_it(screen, "old.txt: deleted")
        screen.send("n")
        screen.wait_for("the user refused it")
    assert (place.project / "old.txt").exists()
