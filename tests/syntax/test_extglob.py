"""Extended patterns, which bash reads only once an earlier line has set the option."""

import itertools

import pytest

from rosh.syntax import ParseError, parse
from tests.syntax.oracle import commands, observe

ON = "shopt -s extglob\n"
SKIPPED = "false && shopt -s extglob\n"
PATTERNS = ["!(*.pyc)", "@(a|b)", "d/+(a|?(b c))x*(y)", "$x/!(zap)", "@(a #b)", "@(a)$(zap)", "*()"]
PLACES = ["p %s; zap", "for v in %s; do zap; done", "case q in %s|q) zap;; esac", "p $(p %s; zap)"]


@pytest.mark.parametrize("place", PLACES)
def test_bash_starts_nothing_that_the_tree_lacks_whether_or_not_shopt_ran(place, tmp_path_factory):
    for first, pattern in itertools.product((ON, SKIPPED), PATTERNS):
        text = first + place % pattern
        started = {words[0] for words in observe(text, tmp_path_factory.mktemp("bash"))[0]}
        assert started <= {words[0] for words in commands(parse(text))}, text
        assert ("zap" in started) == (first == ON), text


@pytest.mark.parametrize("text", ["p !(a)", "shopt -s extglob; p !(a)", "shopt extglob\np @(a)"])
def test_a_pattern_needs_the_option_on_an_earlier_line(text):
    with pytest.raises(ParseError, match="on an earlier line"):
        parse(text)


@pytest.mark.parametrize(
    "line", ["p @($(zap))", "p @(`zap`)", "p @(a;b)", "p @(')')", "p @(<(zap))", "p {a,@(b)}"]
)
def test_a_pattern_with_more_than_plain_text_is_unsupported(line):
    with pytest.raises(ParseError) as caught:
        parse(ON + line)
    assert caught.value.kind == "unsupported"


def test_the_tree_says_when_the_option_would_change_a_negation():
    texts = {"!(a)": True, "[[ !(a) ]]": True, "p `!(a)`": True, "! (a)": False}
    assert {text: parse(text).bang_parenthesis for text in texts} == texts
