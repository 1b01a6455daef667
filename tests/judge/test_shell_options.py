import pytest

ON = "shopt -s extglob\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("PAGER= ls; GIT_PAGER= ls; env PAGER= ls", "proved"),
        ("PAGER=sh ls", "ask"),
        ("PAGER=$(echo sh) ls", "ask"),
        ("PATH= ls", "ask"),
        ("!(ls)", "proved"),
        (ON + "ls !(*.pyc) @(a|b)", "confined"),
        (ON + "ls @(a)$(rm x)", "ask"),
        (ON + "git @(push)", "ask"),
        (ON + "!(ls)", "ask"),
        ("shopt -s ext'glob'; eval '!(ls)'", "ask"),
    ],
)
def test_an_empty_pager_and_extended_patterns(outcome, line, expected):
    assert outcome(line) == expected
