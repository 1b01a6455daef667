"""A credential in git's settings is masked by git, and hidden from other programs."""

import shutil

import pytest

SECRET = "CANARY-7f3a91"
CREDENTIALS = f"""
git init -q; git remote add origin https://user:{SECRET}@example.test/a/b.git
git remote add short hub:a/b.git; git remote add plain https://alice@example.test/c.git
git config --global url.https://{SECRET}@hub.example.test/.insteadOf hub:
git config http.https://example.test/.extraheader 'AUTHORIZATION: basic {SECRET}'
"""


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("git remote -v", "https://***@example.test/a/b.git (push)"),
        ("git remote -v", "https://alice@example.test/c.git"),
        ("git remote get-url short", "https://***@hub.example.test/a/b.git"),
        ("git remote show -n origin", "example.test/a/b.git"),
        ("git ls-remote --get-url", "example.test/a/b.git"),
        ("git config -l --show-origin", "extraheader=AUTHORIZATION: ***"),
        ("git config --get remote.origin.url", "example.test/a/b.git"),
        ("git lfs env", "example.test/a/b.git"),
        ("git-lfs env", "example.test/a/b.git"),
        ("git var -l", "example.test/a/b.git"),
        ("git remote | xargs -n1 git remote get-url", "example.test/a/b.git"),
    ],
)
def test_a_credential_in_the_settings_is_masked(place, need, line, kept):
    place.run("bash", "-ec", CREDENTIALS, check=True)
    if "lfs" in line:
        need(shutil.which("git-lfs"), "git-lfs")
        place.run("git-lfs", "env", check=True)  # makes its folders
    ours = place.rosh("-c", line)
    assert SECRET not in ours.stdout + ours.stderr
    assert (ours.returncode, kept in ours.stdout) == (0, True)
    assert "rosh: note: a credential was masked" in ours.stderr


@pytest.mark.parametrize(
    "line",
    [
        "cat .git/config",
        "cat ~/.gitconfig",
        "grep -r example.test .",
        "grep -r example.test .git",
        "cat $(echo .git/config)",
        "find . -name config | xargs cat",
        "git config -f .git/config -l",
    ],
)
def test_a_configuration_file_with_a_credential_is_a_secret(place, line):
    place.run("bash", "-ec", CREDENTIALS, check=True)
    ours = place.rosh("-c", line)
    assert SECRET not in ours.stdout + ours.stderr
    assert "rosh: " in ours.stderr
    assert SECRET in place.run("bash", "-c", line).stdout


@pytest.mark.parametrize(
    "line",
    ["git status -s; grep -r KEY .", "git rev-parse $(echo --git-dir)", "git remote | xargs echo"],
)
def test_git_still_reads_such_a_file(place, line):
    place.write("app.py", "KEY\n")
    place.run("bash", "-ec", CREDENTIALS, check=True)
    assert place.rosh("-c", line).stdout == place.run("bash", "-c", line).stdout


def test_a_search_passes_over_such_a_file_without_failing(place):
    place.write("config", "KEY\n")
    place.run("bash", "-ec", CREDENTIALS, check=True)
    ours = place.rosh("-c", "grep -r KEY .")
    assert (ours.returncode, ours.stdout) == (0, "./config:KEY\n")
    assert ours.stderr.endswith("left out of the search: .git\n")


def test_a_configuration_file_without_a_credential_is_an_ordinary_file(place):
    place.git("init", "-q")
    place.git("remote", "add", "origin", "ssh://git@example.test/a/b.git")
    assert "example.test/a/b.git" in place.rosh("-c", "cat .git/config").stdout


def test_a_build_in_an_overlay_can_use_git_and_cannot_read_the_credential(place, need):
    need(not place.shell("dev").context.no_overlay(), "an overlay")
    place.run("bash", "-ec", CREDENTIALS, check=True)
    place.write("Makefile", "all:\n\t@git remote; cat .git/config\n")
    ours = place.rosh("--policy", "dev", "-c", "grep -r nothing .; make -s")
    assert (SECRET in ours.stdout + ours.stderr, "origin" in ours.stdout) == (False, True)


def test_a_credential_is_masked_when_a_script_starts_git(place, need):
    need(not place.shell("dev").context.no_overlay(), "an overlay")
    place.run("bash", "-ec", CREDENTIALS, check=True)
    place.write("release.sh", "git config --get remote.origin.url")
    ours = place.rosh("--policy", "dev", "-c", "bash release.sh")
    assert ours.stdout == "https://***@example.test/a/b.git\n"
