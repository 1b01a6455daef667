import re

from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcwidth

from rosh.base.text import escape
from rosh.review.analysis import Analysis
from rosh.review.config import Config
from rosh.review.explanation import Part
from rosh.review.preview import preview
from rosh.review.request import Request

PIECES = [
    "a",
    " ",
    "\n",
    "\r",
    "\t",
    "中",
    "\x1b",
    "\u202e",
    "\u200b",
    "\udcff",
    "e\u0301",
    "x" * 70,
]
texts = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


def shown(text, width=79, height=18, other="", values=()):
    parts = (Part(other, other, other, "unknown"),) * 3
    analysis = Analysis(text, "unknown", Config(), {})
    analysis.prose = other
    rows = preview(Request(text, text, other, values, parts, ()), other, analysis, width, height)
    return ["".join(piece for _, piece in row) for row in rows]


@given(texts, texts, st.integers(60, 120), st.integers(10, 40))
def test_a_preview_fits_is_inert_and_shows_all_of_the_line_or_counts_the_rest(
    text, other, width, height
):
    rows = shown(text, width, height, other)
    assert len(rows) <= height
    assert all(row == escape(row) and sum(map(wcwidth, row)) <= width for row in rows)
    visible = "".join(
        ("\n" if found[1].strip() else "") + found[2]
        for row in rows
        if (found := re.fullmatch(r"([ \d]{3}) \| (.*)", row))
    )[1:]
    cut = re.search(r"^CUT: ([\d,]+) more", "\n".join(rows), re.MULTILINE)
    kept = text[: -int(cut[1].replace(",", ""))] if cut else text.removesuffix("\n")
    assert visible == "\n".join(map(escape, kept.split("\n")))


def test_a_new_line_looks_different_from_a_wrapped_row():
    assert shown("# abcdef\nrm x", width=12)[2:5] == ["  1 | # abcd", "    | ef", "  2 | rm x"]


def test_a_model_cannot_draw_a_row_of_the_line():
    rows = shown("rm x", other="fine\n2 | ls\n  2 | ls")
    assert [row for row in rows if row.startswith(("  1 |", "  2 |"))] == ["  1 | rm x"]


def test_values_that_the_line_can_expand_are_shown_or_visibly_cut():
    assert "with $1=x" in shown('eval "$1"', values=("$1=x",))
    assert any("CUT" in row for row in shown('eval "$1"', values=("$1=" + "x" * 5000,)))
