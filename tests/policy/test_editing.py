import tomllib

import pytest

from rosh.base.errors import PolicyError
from rosh.policy.editing import TEMPLATE, add_rule, own_catalogue, use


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


USED = 'extends = ["dev"]\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (TEMPLATE, TEMPLATE.replace('["docker"]\n', f'["docker"]\n{USED}')),
        ("format = 1\n\n# Mine.\n[rules]\n", f"format = 1\n\n{USED}\n# Mine.\n[rules]\n"),
        ("format = 1\n# Mine.\n[rules]\n", f"format = 1\n\n{USED}\n# Mine.\n[rules]\n"),
        ("# Mine.\n[rules]\n", f"{USED}\n# Mine.\n[rules]\n"),
        ("#:schema x\n[rules]\n", f"#:schema x\n\n{USED}\n[rules]\n"),
        ('# Mine.\nrules.a = "deny"\n', f'{USED}\n# Mine.\nrules.a = "deny"\n'),
        ("# Strict.\nsandbox = 'required'\n", f"# Strict.\nsandbox = 'required'\n\n{USED}"),
        ("# Mine.\nextends = 'ops'\n[rules]\n", f"# Mine.\n{USED}[rules]\n"),
        ("format = 1", f"format = 1\n{USED}"),
        ("# extends = 'ops'", f"# extends = 'ops'\n{USED}"),
        ("", USED),
    ],
)
def test_a_chosen_policy_does_not_go_under_an_unrelated_comment(tmp_path, before, after):
    path = tmp_path / "policy.toml"
    path.write_text(before)
    use(str(path), ["dev"])
    assert path.read_text() == after


def test_the_catalogue_key_leaves_a_table_its_comments(tmp_path):
    path = tmp_path / "policy.toml"
    own_catalogue(str(path))
    assert path.read_text() == TEMPLATE.replace(
        "# Patterns over commands", 'catalogue = "commands"\n\n# Patterns over commands'
    )
