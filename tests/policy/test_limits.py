"""The [limits] table: reading it, and showing what is in force."""

import tomllib

import pytest

from rosh.base.errors import PolicyError


def own(place, text):
    place.write(place.config / "policy.toml", f"[limits]\n{text}\n")


@pytest.mark.parametrize(
    ("row", "amount"),
    [
        ('memory = "200M"', 200 << 20),
        ('memory = "1.5 GiB"', 3 << 29),
        ('scratch = "512kb"', 512 << 10),
        ('scratch = "none"', float("inf")),
        ("processes = 50", 50),
        ("seconds = 0.5", 0.5),
    ],
)
def test_a_limit_is_read_as_people_write_it(place, row, amount):
    own(place, row)
    assert place.shell().policy.limits == {row.split()[0]: amount}


@pytest.mark.parametrize(
    ("row", "advice"),
    [
        ("memory = 200", 'such as "200M", not 200'),
        ('memory = "200"', "with a unit"),
        ('memory = "-1G"', "with a unit"),
        ('scratch = "0M"', "with a unit"),
        ('scratch = "1e9G"', "with a unit"),
        ("processes = 0", "above 0"),
        ("processes = 1.5", "whole number"),
        ("processes = true", "whole number"),
        ('seconds = "30s"', "without quotes or a unit"),
        ("seconds = nan", "above 0"),
        ("second = 5", "did you mean `seconds`"),
        ('audit = "off"', "move it above the first"),
    ],
)
def test_an_unfit_limit_is_named_with_its_line_and_a_fix(place, row, advice):
    own(place, row)
    with pytest.raises(PolicyError, match=r"policy\.toml:2: ") as caught:
        place.shell()
    assert advice in str(caught.value)


def test_a_project_cannot_lift_a_limit(place):
    place.write(".rosh.toml", '[limits]\nmemory = "none"\n')
    with pytest.raises(PolicyError, match="can only be lowered"):
        place.shell()


def test_show_gives_the_limits_in_force(place):
    def shown():
        text = place.roshctl("policy", "show").stdout
        return tomllib.loads(text[text.index("[limits]") :])["limits"]

    defaults = shown()
    assert defaults["seconds"] == "none" and defaults["processes"] > 1
    own(place, 'scratch = "1G"\nseconds = 5')
    place.write(".rosh.toml", '[limits]\nmemory = "900T"\nscratch = "20M"\nseconds = 60\n')
    assert shown() == defaults | {"scratch": "20M", "seconds": 5}
