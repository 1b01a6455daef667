import pytest

from rosh.run.process.terminal_screen import Screen


def seen(*chunks):
    screen = Screen()
    for chunk in chunks:
        screen.see(chunk)
    return screen


def test_plain_text_needs_no_undoing():
    assert seen(b"one\r\n", b"two\r\n").undo() == b""


@pytest.mark.parametrize("cut", range(1, 16))
def test_a_mode_is_seen_wherever_a_read_splits_it(cut):
    output = b"x\x1b[?1049;1000h\x1b[?25l"
    undo = seen(output[:cut], output[cut:]).undo()
    assert undo.startswith(b"\x1b[?1049l\x1b[?1000l\x1b[?25h")


def test_a_program_that_tidied_up_is_not_undone_twice():
    # Leaving the second screen again would move the cursor back over later output.
    screen = seen(b"\x1b[?1049h", b"text", b"\x1b[?1049l", b"more")
    assert b"1049" not in screen.undo() + screen.redo()


@pytest.mark.parametrize(
    ("chunks", "mid_row"), [([], False), ([b"a\r", b"\n"], False), ([b"a"], True), ([b"a\n"], True)]
)
def test_only_a_whole_line_ending_is_the_start_of_a_row(chunks, mid_row):
    assert seen(*chunks).mid_row == mid_row
