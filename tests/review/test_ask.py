import os

import pytest

from tests.conftest import BIN
from tests.review.desk import KEYS, Desk
from tests.screen import Screen


@pytest.mark.parametrize(("key", "status"), [("y", 0), ("n", 126), ("\x03", 126), ("rwhy\r", 126)])
def test_ask_puts_the_question_at_the_terminal_and_leaves_the_streams_alone(place, key, status):
    script = 'echo y | "$0" --ask -c "tee made" >out'
    with Screen(["sh", "-c", script, BIN / "rosh"], place.env, place.project) as screen:
        modes = screen.modes
        screen.wait_for(KEYS)
        assert "1 | tee made" in screen.text and "runs unconfined" in screen.text
        screen.send(key)
        assert screen.wait_for_exit() == status
        assert screen.modes == modes
    assert (place.project / "out").read_text() == ("" if status else "y\n")
    assert (place.project / "made").exists() == (status == 0)


def test_always_lasts_as_long_as_the_shell(place):
    with Screen([BIN / "rosh", "--ask"], place.env, place.project) as screen:
        screen.wait_for("$")
        screen.enter("echo x >> out")
        screen.wait_for(KEYS)
        assert not (place.project / "out").exists()
        screen.send("a")
        screen.wait_until((place.project / "out").exists)
        screen.wait_until(lambda: screen.current.endswith("$"))
        screen.enter("echo x >> out")
        screen.wait_until(lambda: (place.project / "out").read_text() == "x\nx\n")
        screen.wait_for_row("rosh: approved by an earlier `a`, so it runs unconfined")
        assert "rosh: approved, so it runs unconfined" in screen.rows


def test_a_key_typed_before_the_question_is_no_answer(place):
    with Screen([BIN / "rosh", "--ask", "-c", "touch made"], place.env, place.project) as screen:
        screen.enter("y")
        screen.wait_for(KEYS)
        screen.send("n")
        assert screen.wait_for_exit() == 126


def test_without_ask_a_terminal_is_never_prompted_at(place):
    with Screen([BIN / "rosh", "-c", "touch made"], place.env, place.project) as screen:
        assert screen.wait_for_exit() == 126
        assert screen.output.startswith(b"rosh: refused")


def test_ask_without_a_terminal_says_so_or_uses_the_console(place):
    result = place.rosh("--ask", "-c", "touch made", start_new_session=True)
    assert result.returncode == 126 and "--ask has no terminal" in result.stderr
    with Desk(place, "timeout = 0.1"):
        result = place.rosh("--ask", "-c", "touch made", start_new_session=True)
    assert "nobody answered" in result.stderr
    assert os.listdir(place.project) == []
