import json
import os
import sys

import pytest

from tests.review.desk import KEYS, Desk

ALT_C = "\x1bc"
REPORT = """
import json, os, sys
path = sys.argv[-1].removeprefix("--file=")
seen = [sys.argv[2:-1], path, os.stat(path).st_mode & 0o777, open(path).read(), os.isatty(0)]
json.dump(seen, open("draft", "w"))
os.rename("draft", "seen")
if sys.argv[1] == "wait":
    input("viewing")
"""


def viewer(mode, *arguments, more=""):
    args = json.dumps(["-c", REPORT, mode, *arguments])
    return f'[viewer]\ncommand = "{sys.executable}"\nargs = {args}\nmode = "{mode}"\n{more}'


def seen(desk):
    report = desk.place.home / "seen"
    desk.wait_until(report.exists)
    return json.loads(report.read_text())


def test_wait_hands_the_terminal_to_the_viewer_while_callers_go_on_queueing(place):
    line = "touch '\x1b[2J\u202e'\n\ttouch " + "x" * 5000
    with Desk(place, viewer("wait", "$(touch shell); *")) as desk:
        shell = desk.ask(line, shown="touch")
        desk.send(ALT_C)
        arguments, path, mode, content, terminal = seen(desk)
        assert (arguments, mode, terminal) == (["$(touch shell); *"], 0o600, True)
        assert content == "touch '\\x1b[2J\\u202e'\n\ttouch " + "x" * 5000 + "\n"
        desk.wait_for("viewing")
        desk.call("touch other")
        desk.send("\x03")
        desk.wait_for("(1 more waiting)")
        desk.wait_for(KEYS)
        assert desk.answer(shell, "n")[0] == 126
        desk.wait_until(lambda: not os.path.exists(path))


def test_detach_with_another_key_and_file_leaves_a_hard_link_alone(place):
    victim = place.write(place.home / "victim", "kept")
    os.link(victim, place.home / "line.txt")
    config = viewer("detach", "--file={file}", more='key = "Ctrl+O"\nfile_path = "~/line.txt"')
    with Desk(place, config) as desk:
        shell = desk.ask("touch made")
        desk.send("\x0f")
        assert seen(desk) == [[], str(place.home / "line.txt"), 0o600, "touch made\n", False]
        (place.home / "line.txt").write_text("touch edited")
        desk.wait_until(lambda: KEYS not in desk.text)
        desk.wait_for(KEYS)
        assert desk.answer(shell, "y")[0] == 0
    assert victim.read_text() == "kept" and os.listdir(place.project) == ["made"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('file_path = "~/link"', "the viewer's file cannot be written"),
        ('command = "no-such-viewer"', "the viewer cannot be started"),
        ('command = "false"', "the viewer ended with status 1"),
    ],
)
def test_a_viewer_that_fails_is_reported_and_the_question_stays(place, settings, words):
    victim = place.write(place.home / "victim", "kept")
    (place.home / "link").symlink_to(victim)
    with Desk(place, f"[viewer]\n{settings}") as desk:
        shell = desk.ask("touch made")
        desk.send(ALT_C)
        desk.wait_until(lambda: words in desk.text and KEYS in desk.text)
        assert desk.answer(shell, "y")[0] == 0
    assert victim.read_text() == "kept"
