"""A project's .npmrc is a secret while it holds a credential."""

import shutil

import pytest

from rosh.base import npmrc

SETTINGS = "fund=false\n//registry.example.test/:_authToken=CANARY\n"


@pytest.mark.parametrize(
    ("row", "secret"),
    [
        ("//registry.example.test/:_authToken=abc", True),
        ('_auth = "abc"', True),
        ("//registry.example.test/:_password=$abc", True),
        ("; //registry.example.test/:_password=abc", True),
        ("registry=https://me:abc@registry.example.test/", True),
        ("//registry.example.test/:_authToken=${NPM_TOKEN}", False),
        ("registry=https://me:${NPM_TOKEN}@registry.example.test/", False),
        ("@scope:registry=https://registry.example.test:8443/@scope", False),
        ("always-auth=true", False),
    ],
)
def test_a_credential_is_told_from_a_setting(place, row, secret):
    assert npmrc.holds_credential(str(place.write(".npmrc", f"fund=false\n{row}\n"))) is secret


@pytest.mark.parametrize("line", ["cat .npmrc", "cat $(echo .npmrc)", "grep -r = ."])
def test_the_file_is_hidden_unless_a_rule_allows_it(place, line):
    place.write(".npmrc", SETTINGS)
    done = place.rosh("-c", line)
    assert "CANARY" not in done.stdout and "secret" in done.stderr
    place.write(place.config / "policy.toml", '[paths]\n"$WORKSPACE/.npmrc" = "allow"\n')
    assert "CANARY" in place.rosh("-c", line).stdout


def test_npm_says_that_it_did_without_the_file(place, need):
    need(shutil.which("npm", path=place.env["PATH"]), "npm")
    place.write("package.json", "{}")
    place.write(".npmrc", SETTINGS)
    done = place.rosh("-c", "npm config get fund")
    assert done.returncode == 0 and "hidden from the line: .npmrc" in done.stderr
    place.write(".npmrc", "fund=false\n")
    done = place.rosh("-c", "npm config get fund")
    assert (done.stdout, done.stderr) == ("false\n", "")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        (".npmrc", "_authToken=CANARY"),
        (".gitconfig", '[remote "origin"]\nurl = https://me:CANARY@example.test/a.git'),
    ],
)
def test_a_settings_file_too_large_to_check_is_hidden(place, name, row):
    place.write(name, f"{row}\n" + "# padding\n" * 120_000)
    done = place.rosh("-c", f"head -2 {name}")
    assert "CANARY" not in done.stdout and "secret" in done.stderr
