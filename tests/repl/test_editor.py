"""The line while it is typed."""

import time

import pytest
from prompt_toolkit.key_binding.key_processor import KeyPress, _Flush
from prompt_toolkit.keys import Keys

from rosh.repl.editor import as_typed

UP, LEFT, RIGHT, ESCAPE = "\x1b[A", "\x1b[D", "\x1b[C", "\x1b"


def test_the_prompt_shows_folder_branch_policy_and_status(repository, start):
    prompt = start("--policy", "strict")
    assert prompt.current == "~/project (trunk) strict $"
    prompt.run("grep nothing notes.txt")
    assert prompt.current == "~/project (trunk) strict [1] $"


def test_the_branch_follows_the_repository(repository, prompt, place):
    place.git("checkout", "-q", "--detach")
    prompt.press("\r")
    assert f"({place.git('rev-parse', 'HEAD')[:7]})" in prompt.current


def test_control_characters_in_folder_and_branch_are_spelled_out(repository, prompt, place):
    place.write(".git/HEAD", "ref: refs/heads/\x1b[2J\u202ex\n")
    place.write("a\x1b]0;b\x07/file")
    prompt.run("cd a*")
    assert prompt.current == r"~/project/a\x1b]0;b\x07 (\x1b[2J\u202ex) readonly $"
    assert prompt.display.title == ""


def test_the_parts_of_a_line_have_their_own_colours(prompt):
    prompt.send("if grep -n 'text' $HOME; then")
    prompt.wait_for("; then")
    row = prompt.display.cursor.y
    looks = [prompt.cells(part, row)[0] for part in ("if", "grep", "-n", "'text'", "$HOME")]
    assert len({(cell.fg, cell.bold) for cell in looks}) == len(looks)


def test_the_refused_part_is_marked_and_explained_before_enter(prompt):
    prompt.send("cat notes.txt")
    prompt.wait_until(lambda: prompt.current.endswith("txt") and prompt.below == "allowed")
    prompt.send(" | sed -i s/a/b/ notes.txt")
    prompt.wait_until(lambda: prompt.current.endswith("b/ notes.txt") and "hint:" in prompt.text)
    assert prompt.below.startswith("refused: `sed -i`")
    cells = prompt.cells(prompt.current, prompt.display.cursor.y)
    assert "".join(cell.data for cell in cells if cell.underscore) == "-i"


def test_half_a_name_is_no_cause_for_alarm(prompt):
    prompt.send("whoa")
    prompt.wait_until(lambda: "`whoa`" in prompt.below)
    assert "refused" not in prompt.text
    prompt.send(" ")
    prompt.wait_until(lambda: prompt.below.startswith("refused: `whoa`"))


def test_a_refusal_inside_an_alias_marks_its_name(prompt):
    prompt.run("alias tidy='sed -i p'")
    prompt.send("pwd; tidy notes.txt")
    prompt.wait_until(lambda: prompt.current.endswith("txt") and "`sed -i`" in prompt.below)
    cells = prompt.cells(prompt.current, prompt.display.cursor.y)
    assert "".join(cell.data for cell in cells if cell.underscore) == "tidy"


def test_the_verdict_row_goes_away_with_enter(prompt):
    assert prompt.run("cat notes.txt") == ["alpha", "beta"]
    assert "allowed" not in prompt.text


def test_unfinished_text_is_continued_on_the_next_row(prompt):
    for typed, output in {
        "echo 'a\rb'": ["a", "b"],
        "for n in 1 2\rdo echo $n\rdone": ["1", "2"],
        "cat <<END\rone\r\rEND": ["one", ""],
        "echo a \\\rb": ["a b"],
        "echo a |\rtr a b": ["b"],
        "echo a # \\": ["a"],
        "echo a\\\\": ["a\\"],
    }.items():
        assert prompt.run(typed) == output


def test_a_pasted_block_is_judged_whole(prompt, place):
    prompt.paste("echo $((6 * 7))\nrm notes.txt\n")
    prompt.wait_for("refused: ")
    prompt.press("\r")
    assert "nothing was run" in prompt.text
    assert "42" not in prompt.rows
    assert (place.project / "notes.txt").exists()
    prompt.paste("cd src\r\n\tcat app.py\r\n")
    prompt.press("\r")
    assert "print('hello')" in prompt.rows


def test_what_a_paste_would_hide_is_spelled_out(prompt):
    prompt.paste("echo a\u202eb\x1b[8mc")
    prompt.wait_for(r"echo a\u202eb\x1b[8mc")


def test_emacs_keys_edit_the_line(prompt):
    assert prompt.run("cho one two\x17three\x01e") == ["one three"]


def test_vi_keys_edit_the_line(prompt):
    prompt.run("set -o vi")
    assert prompt.run(f"echo one two{ESCAPE}bcwthree") == ["one three"]
    prompt.run("set -o emacs")
    assert prompt.run("cho back\x01e") == ["back"]


def test_ctrl_r_finds_and_runs_an_earlier_line(prompt):
    prompt.run("head -1 notes.txt")
    prompt.run("pwd")
    prompt.send("\x0c\x12hea")
    prompt.wait_for("search history: hea")
    prompt.wait_for("head -1 notes.txt")
    prompt.press("\r")
    assert "alpha" in prompt.rows


def test_history_suggests_the_rest_of_a_line_that_is_allowed(prompt):
    prompt.run("sort -r notes.txt")
    prompt.run("sort -o out notes.txt")
    prompt.send("\x0csor")
    prompt.wait_until(lambda: prompt.current.endswith("$ sort -r notes.txt"))
    prompt.press(RIGHT + "\r")
    assert prompt.rows[1:3] == ["beta", "alpha"]


def test_ctrl_c_drops_the_line(prompt):
    prompt.press("echo 'open\r\x03")
    assert prompt.current.endswith("[130] $")
    assert prompt.run("echo $?") == ["130"]


def test_holding_ctrl_c_down_does_not_end_rosh(prompt):
    for number in range(300):
        prompt.send("\x03" if number % 10 else "pwd\r")
        later = time.monotonic() + 0.005
        prompt.wait_until(lambda later=later: time.monotonic() > later)
    prompt.send("\x15echo $((6 * 7))\r")
    prompt.wait_for_row("42")
    assert b"error" not in prompt.output.lower()


def test_the_editors_own_events_never_become_typed_text():
    left = [KeyPress("a"), KeyPress(Keys.SIGINT), _Flush, KeyPress(Keys.Up, UP), KeyPress("?")]
    assert "".join(map(as_typed, left)) == f"a\x03{UP}?"


def test_keys_typed_during_a_command_are_not_lost(prompt):
    prompt.enter("echo started; sleep 1")
    prompt.wait_for_row("started")
    prompt.send("echo $((6 * 7))\recho half")
    prompt.wait_for_row("42")
    prompt.wait_until(lambda: prompt.current.endswith("$ echo half"))


def test_keys_that_arrive_with_a_line_go_to_whoever_reads_next(prompt):
    prompt.send(f"read -r x\rtyped\recho got-$x\r{UP}{LEFT}{LEFT}too-\r\x04")
    assert prompt.wait_for_exit() == 0
    assert {"got-typed", "got-too-typed"} <= set(prompt.rows)
    assert "echo got-$x" not in prompt.rows


@pytest.mark.parametrize("mode", ["emacs", "vi"])
def test_no_key_starts_an_editor_or_a_shell(start, place, mode):
    program = place.write("editor", f"#!/bin/sh\ntouch {place.top}/started\n")
    program.chmod(0o755)
    place.write(place.top / ".inputrc", f'"\\C-x\\C-e": "{program}\\n"\n')
    prompt = start(EDITOR=str(program), VISUAL=str(program))
    prompt.run(f"set -o {mode}")
    for keys in ("pwd\x18\x05", f"pwd{ESCAPE}v", f"{ESCAPE}!{program}", f"{ESCAPE}!!{program}"):
        prompt.press(keys + "\r")
    assert not (place.top / "started").exists()


def test_no_color_leaves_the_mark_but_no_colour(start):
    prompt = start(NO_COLOR="1")
    prompt.run("ls")
    prompt.send("rm x")
    prompt.wait_until(lambda: prompt.current.endswith("rm x") and "refused" in prompt.below)
    cells = [cell for row in prompt.display.buffer.values() for cell in row.values()]
    assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}
    assert prompt.cells("rm", prompt.display.cursor.y)[0].underscore


def test_a_dumb_terminal_gets_a_plain_prompt(start):
    prompt = start(TERM="dumb", wait=False)
    prompt.wait_for("readonly $")
    for keys, row in [
        ("printf 'a\rbx\x7f'\r", "b"),
        ("cd src; ls\r", "app.py"),
        ("rm app.py\r", "~/project/src readonly [126] $"),
        ("half\x03", "~/project/src readonly [130] $"),
    ]:
        prompt.send(keys)
        prompt.wait_until(lambda row=row: row in prompt.rows and prompt.current.endswith("$"))
    prompt.send("\x04")
    assert prompt.wait_for_exit() == 130
    assert b"\x1b" not in prompt.output


def test_a_narrow_window_hides_nothing(start):
    prompt = start(columns=16)
    prompt.send("sed -i s/a/b/ notes.txt")
    prompt.wait_until(lambda: "notes.txt" in "".join(prompt.rows) and "hint:" in prompt.text)
    flowed = "".join(prompt.rows).replace(" ", "")
    assert "~/projectreadonly$sed-is/a/b/notes.txtrefused:`sed-i`" in flowed


def test_wide_characters_take_two_columns(prompt, place):
    place.write("资料/说明.txt", "你好\n")
    prompt.run("cd 资料")
    prompt.send("cat 说\t")
    prompt.wait_for("cat 说明.txt")
    assert prompt.display.cursor.x == len("~/project/资料 readonly $ cat 说明.txt ") + 4
    prompt.press("\r")
    assert "你好" in prompt.rows
