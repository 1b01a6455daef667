import pytest

from rosh.repl.recall import recalled

LAST = 'grep -c a "$(ls src)"/x'


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("!! | wc", f"{LAST} | wc"),
        ("ls !$/y", 'ls "$(ls src)"/x/y'),
        ("echo $(!!)", f"echo $({LAST})"),
    ],
)
def test_the_last_line_and_its_last_word_are_put_in(typed, meant):
    assert recalled(typed, ["pwd", LAST]) == meant
    assert recalled(typed, []) == typed


@pytest.mark.parametrize(
    "typed",
    [
        *["echo '!!' \"hi!!\" \\!! # !!", "[ !$x ]", "echo $((!!1)) ${!$} $!!", "((!!1))"],
        *["cat <<E\n!!\nE", "sed '1!$p'", "! ls"],
    ],
)
def test_quotes_and_other_uses_of_the_signs_are_left_alone(typed):
    assert recalled(typed, [LAST]) == typed


def test_the_screen_and_the_judge_get_the_expanded_line(prompt):
    prompt.run("ls notes.txt")
    assert prompt.run("cat !$") == ["alpha", "beta"]
    assert prompt.rows[0].endswith("$ cat notes.txt")
    prompt.run("ls .env")
    assert "`.env` is a secret" in " ".join(prompt.run("cat !$"))
