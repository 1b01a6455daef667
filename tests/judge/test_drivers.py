"""A proved git line runs no program that the user's settings define and a repository chooses."""

import shutil

import pytest

MARK = "touch $HOME/ran; cat"
FILTER = f"git config --global filter.mark.clean '{MARK}'"
SMUDGE = f"git config --global filter.mark.smudge '{MARK}'"
CONVERTER = f"git config --global diff.mark.textconv '{MARK}'"
COMMIT = "git add -A; git commit -qm more"


@pytest.fixture
def prepare(place, need):
    need(shutil.which("git"), "git")
    place.env["GIT_CONFIG_NOSYSTEM"] = "1"
    place.write(place.home / ".gitconfig", "[user]\nname = Example\nemail = dev@example.test\n")
    place.write("src/deep/a.py", "one\n")

    def run(script):
        whole = f"git init -q; {COMMIT}; {script}; echo two >>src/deep/a.py"
        place.run("bash", "-ec", whole, check=True)

    return run


@pytest.mark.parametrize(
    ("script", "line"),
    [
        (f"echo '*.py filter=mark' >.gitattributes; {FILTER}", "git diff --stat"),
        (f"echo '* filter=mark' >src/deep/.gitattributes; {FILTER}", "git diff --stat"),
        (f"printf '* filter=mark\\r\\n' >.git/info/attributes; {FILTER}", "git diff"),
        (f"printf '[attr]m filter=mark\\n* m' >.gitattributes; {FILTER}", "git diff"),
        (
            f"echo '* filter=mark' >src/.gitattributes; {COMMIT}; rm src/.gitattributes; {FILTER}",
            "git diff",
        ),
        (
            f"echo '* filter=mark' >~/a; git config --global core.attributesFile '~/a'; {FILTER}",
            "git diff",
        ),
        (
            "mkdir $XDG_CONFIG_HOME/git; echo '* diff=mark' >$XDG_CONFIG_HOME/git/attributes; "
            + CONVERTER,
            "git log -p",
        ),
        (
            f"mkdir n; echo '* filter=mark' | tee n/.gitattributes >n/x; {FILTER}",
            "git hash-object n/x",
        ),
        (
            f"echo '* filter=mark' >.gitattributes; {COMMIT}; git rm .gitattributes; {SMUDGE}",
            "git archive HEAD",
        ),
        (f"echo '* diff=mark' >.gitattributes; {CONVERTER}", "git blame src/deep/a.py"),
        (
            "echo '* diff=x' >.gitattributes; git config --global diff.x.command 'touch ~/ran; :'",
            "git diff",
        ),
        (f"git config --global diff.default.textconv '{MARK}'", "git show"),
        ("git config --global diff.external 'touch ~/ran; :'", "git diff"),
        (f"git config --global tar.x.command '{MARK}'", "git archive --format=x HEAD"),
    ],
)
def test_a_driver_that_would_run_needs_the_sandbox(place, prepare, script, line):
    prepare(script)
    refused = place.rosh("-c", line, env={"ROSH_SANDBOX": "off"})
    assert (refused.returncode, (place.home / "ran").exists()) == (126, False)
    assert place.shell().check(line).verdict == "allow"
    place.run("bash", "-c", line)
    assert (place.home / "ran").exists()


@pytest.mark.parametrize("line", ["git status", "git diff", "git log -p", "git branch"])
def test_a_driver_that_nothing_chooses_leaves_git_proved(place, prepare, line):
    prepare(f"echo '* text=auto diff=python' >.gitattributes; {COMMIT}; {FILTER}; {CONVERTER}")
    assert place.shell(ROSH_SANDBOX="off").check(line).basis == "proved"
