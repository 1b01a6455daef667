import pytest

from rosh.broker.spelling import fits


@pytest.mark.parametrize(
    ("pattern", "words", "expected"),
    [
        (["gh", "pr", "list"], ["gh", "pr", "list"], True),
        (["gh", "pr", "list"], ["gh", "pr list"], False),
        (["gh", "pr", "list"], ["gh", "pr", "list", "-a"], False),
        (["gh", ""], ["gh"], False),
        (["gh", "view", "\0"], ["gh", "view"], True),
        (["gh", "view", "\0"], ["gh", "view", "1", "2"], True),
        (["gh", "view", "\0"], ["gh", "viewer"], False),
        (["gh", "\0", "view"], ["gh", "preview"], False),
        (["curl", "a/\0/c"], ["curl", "a/b/c"], True),
        (["curl", "a/\0/c"], ["curl", "a/c"], False),
        (["curl", "a/\0/c"], ["curl", "x/b/c"], False),
        (["curl", "\0", "-s", "\0"], ["curl", "a", "b"], False),
    ],
)
def test_only_the_computed_parts_may_differ(pattern, words, expected):
    assert fits(pattern, words) == expected
