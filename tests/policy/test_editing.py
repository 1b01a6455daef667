import tomllib

import pytest

from rosh.base.errors import PolicyError
from rosh.policy.editing import TEMPLATE, add_rule


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '[rules]\n"x *" = "deny"\n'),
        ('[rules]\na = "ask"', '[rules]\na = "ask"\n"x *" = "deny"\n'),
        (
            '# top\n[rules]\n"x *" = "ask" # why\nb = "ask"\n\n# paths\n[paths]\n',
            '# top\n[rules]\nb = "ask"\n"x *" = "deny" # why\n\n# paths\n[paths]\n',
        ),
        ("\ufeff[rules]\r\n# é\r\n", '\ufeff[rules]\r\n# é\r\n"x *" = "deny"\r\n'),
    ],
)
def test_a_rule_goes_last_and_the_rest_stays_as_it_was(tmp_path, before, after):
    path = tmp_path / "policy.toml"
    path.write_bytes(before.encode())
    add_rule(str(path), "rules", "x *", "deny")
    assert path.read_bytes().decode() == after


@pytest.mark.parametrize(
    "before",
    [
        TEMPLATE,
        'rules = { a = "ask" }',
        'rules.a = "ask"\npty = "auto"',
        '[rules]\na = "ask"\n[rules.b]\nverdict = "ask"\n',
        '[rules."x *"]\nverdict = "ask"\n',
    ],
)
def test_other_layouts_take_a_last_rule(tmp_path, before):
    path = tmp_path / "policy.toml"
    path.write_text(before)
    rule = {"verdict": "deny", "reason": 'a "b" \\'}
    add_rule(str(path), "rules", "x *", rule)
    assert list(tomllib.loads(path.read_text())["rules"].items())[-1] == ("x *", rule)


@pytest.mark.parametrize(
    ("before", "message"),
    [("[rulez]", "did you mean"), ('rules.a = "ask"\nrules.b = "ask"\n', "edit it by hand")],
)
def test_a_broken_or_scattered_file_is_left_as_it_is(tmp_path, before, message):
    path = tmp_path / "policy.toml"
    path.write_text(before)
    with pytest.raises(PolicyError, match=message):
        add_rule(str(path), "rules", "x", "deny")
    assert path.read_text() == before
