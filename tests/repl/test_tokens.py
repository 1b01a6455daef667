import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosh.repl.tokens import scan


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("ls | gr", ["ls", "gr"]),
        ('echo "a $(cat x | so', ["echo", "cat", "so"]),
        ("for f in a b; do wc", ["wc"]),
        ("A=1 >out ls 2>&1 x", ["ls"]),
        ("cat <<E\nrm x", ["cat"]),
        ("echo 'a; rm", ["echo"]),
    ],
)
def test_commands_are_found_in_unfinished_text(text, commands):
    assert [text[t.start : t.end] for t in scan(text) if t.kind == "command"] == commands


PIECES = [*"'\"`$(){}<>|&;#\\\n =a", "<<", "case ", " in ", "[[ ", "$(" * 60]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_tokens_that_lie_inside_it(text):
    assert all(0 <= token.start <= token.end <= len(text) for token in scan(text))
