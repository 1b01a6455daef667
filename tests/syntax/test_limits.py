import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rosh.syntax import LIMIT_LENGTH, LIMIT_NESTING, ParseError, parse
from tests.syntax.oracle import find

NESTINGS = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("if a; then ", "; fi"),
    ("b && c | case a in a) ", " ;; esac >f"),
    ("f() { ", "; }"),
    ('a "$(', ')"'),
    ("v=(<(", "))"),
    ("a <<<$(", ")"),
    ("${a:-", "}"),
    ('"${a:-', '}"'),
    ("$((", "))"),
]
PIECES = [
    *"'\"\\`$(){}[]#;&|<>=!-+,:/@*~ \t\n\\aE2é\udcff",
    *["\\\n", "$(", "${", "$((", "))", "$'", "<<E", "<<-'E'", "\nE\n", "a=", "a[", "[[ ", " ]]"],
    *[" =~ ", " == ", "if ", "; then ", "; fi", "for ", " in ", "; do ", "; done", "case ", ";;"],
    *[" esac", "function ", "time ", "coproc ", "declare ", ">&", "\\x", "\\c", "\\u"],
]


def kind(text):
    try:
        parse(text)
    except ParseError as error:
        assert error.message
        assert 0 <= error.start <= error.end <= len(text)
        return error.kind
    return "parsed"


def test_the_length_limit_counts_bytes():
    assert kind("a" * LIMIT_LENGTH) == "parsed"
    assert kind("a" * (LIMIT_LENGTH + 1)) == "limit"
    assert kind("é" * (LIMIT_LENGTH // 2 + 1)) == "limit"


@pytest.mark.parametrize(("opener", "closer"), NESTINGS)
def test_nesting_is_parsed_up_to_the_limit(opener, closer):
    def nested(depth):
        return f"a <<E; {opener * depth}a{closer * depth}"

    assert kind(nested(LIMIT_NESTING)) == "parsed"
    assert kind(nested(LIMIT_NESTING + 1)) == "limit"
    assert kind(nested(10_000)) == "limit"


def test_a_caller_that_has_used_up_the_stack_gets_a_parse_error():
    def from_depth(depth):
        return from_depth(depth - 1) if depth else kind("$(" * 60 + ")" * 60)

    assert from_depth(sys.getrecursionlimit() - 200) == "limit"


@pytest.mark.parametrize("unit", ["a && ", "a | ", "! ", "a; ", "#\\\n", "a {$a,}. "])
def test_length_is_not_nesting(unit):
    assert kind(unit * 20_000 + "a") == "parsed"


def test_subshells_that_look_like_arithmetic_are_not_read_again_at_each_level():
    assert kind("$((a " * 30 + ") )" * 30) == "parsed"


@pytest.mark.parametrize("text", ["a\0b", "'\0'", "# \0", "a \ud800"])
def test_what_cannot_be_passed_to_bash_is_invalid(text):
    assert kind(text) == "invalid"


@settings(max_examples=3000, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text())
def test_any_text_gives_a_parse_error_or_an_immutable_tree_with_spans_inside_it(text):
    if kind(text) == "parsed":
        script = parse(text)
        hash(script)
        for node in find(script, tuple):
            if hasattr(node, "start"):
                assert 0 <= node.start <= node.end <= len(text)
