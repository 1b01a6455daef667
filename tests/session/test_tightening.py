"""A session that a file has tightened stays that tight."""

import pytest

from rosh.base.errors import PolicyError, UsageError


@pytest.fixture
def shell(place):
    shell = place.shell()
    shell.tighten(str(place.write("tight.toml", '[rules]\n"ls *" = "deny"\n')))
    return shell


def test_a_reload_keeps_the_refusals(shell):
    shell.reload()
    assert shell.check("ls").verdict == "deny"


def test_a_reload_that_fails_keeps_the_refusals(place, shell):
    place.write("tight.toml", "[rules")
    with pytest.raises(PolicyError):
        shell.reload()
    assert shell.check("ls").verdict == "deny"


def test_another_tools_file_is_not_blamed_for_keys_that_it_lacks(place):
    settings = place.write("settings.json", '{"permissions": {"deny": ["Bash(ls *)"]}}')
    with pytest.raises(PolicyError, match="not valid TOML"):
        place.shell().tighten(str(settings))


def test_a_second_file_cannot_replace_the_first(place, shell):
    with pytest.raises(UsageError):
        shell.tighten(str(place.write("empty.toml")))
    assert shell.check("ls").verdict == "deny"
