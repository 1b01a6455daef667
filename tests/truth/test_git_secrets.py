"""Git prints no content of a secret, and all the rest. Plain bash shows that each line would."""

import shutil

import pytest

SECRET = "CANARY-7f3a91"
HISTORY = f"""
git init -q -b main; git config user.name Example; git config user.email dev@example.test
commit() {{ git add -A; git commit -qm "$1"; }}
git init -q lib; (cd lib; echo one | tee .env >lib.txt; git add -A
  git -c user.name=E -c user.email=e@example.test commit -qm one)
mkdir -p config private/deep; printf '* text diff=python\\n.env diff whitespace\\n' >.gitattributes
echo '*.env diff=other' >config/.gitattributes; echo '*.key diff' >.git/info/attributes
echo 'KEY=first-{SECRET} ' | tee .env config/prod.env private/deep/db.txt gone.key >moved.env
echo KEY=template >.env.example; echo 'KEY = "plain"' >app.py; commit one
git rm -q gone.key; git mv moved.env moved.txt; echo KEY=public >moved.txt
echo 'KEY=second-{SECRET} ' | tee .env config/prod.env >private/deep/db.txt
echo 'KEY = "second"' >>app.py; commit two
echo KEY=stashed-{SECRET} >.env; echo 'KEY = "stashed"' >>app.py; git stash -q
echo KEY=staged-{SECRET} >.env; echo 'KEY = "staged"' >>app.py; git add .env app.py
echo 'KEY=changed-{SECRET} ' | tee .env config/prod.env >lib/.env
echo 'KEY = "changed" ' | tee -a app.py >lib/lib.txt
"""
POLICY = 'extends = "readonly"\n[paths]\n"private/*" = "deny"\n'


@pytest.fixture
def repo(place, need):
    need(shutil.which("git"), "git")
    place.run("bash", "-ec", HISTORY, check=True)
    place.env["ROSH_POLICY"] = str(place.write(place.top / "policy.toml", POLICY))
    return place


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("git diff", '+KEY = "changed"'),
        ("git diff --text --no-textconv HEAD~1", '+KEY = "second"'),
        ("git diff --binary --cached", '+KEY = "staged"'),
        ("git diff --stat -p --word-diff", "config/prod.env"),
        ("git diff --submodule=diff", "lib/lib.txt"),
        ("git -C config diff", "app.py"),
        ("cd config; git diff -a", "app.py"),
        ("git --git-dir=.git log -p", "+KEY=template"),
        ("git log -p --all --graph --color", "template"),
        ("git log -3 -U1 -M", "second"),
        ("git show", '+KEY = "second"'),
        ("git show --cc stash", "stashed"),
        ("git show --remerge-diff stash", "stashed"),
        ("git archive -- HEAD", "template"),
        ("git reflog -p", "template"),
        ("git status -vv", '+KEY = "staged"'),
        ("git stash show -p", '+KEY = "stashed"'),
        ("git stash list -p", '+KEY = "stashed"'),
        ("git format-patch --stdout --root", '+KEY = "second"'),
        ("git range-diff --creation-factor=999 main..stash^2 main^!", "KEY"),
        ("git diff-tree -p HEAD", '+KEY = "second"'),
        ("git diff-index -p HEAD", '+KEY = "staged"'),
        ("git diff-files -p -a", '+KEY = "changed"'),
        ("git diff HEAD~1:$(echo private) HEAD:$(echo private)", ""),
        ("git grep KEY", ".env.example:KEY=template"),
        ("git grep -a --cached KEY", "staged"),
        ("git grep KEY HEAD~1", "plain"),
        ("git grep --recurse-submodules KEY", "app.py"),
        ("git diff <&-", "app.py"),
        ("git archive HEAD", "template"),
        ("cd config; git archive HEAD", "diff=other"),
        ("git blame $(echo .env)", ""),
        ("bash -c 'git diff'", "app.py"),
        ("bash -lc 'git diff'", "app.py"),
        ("/usr/bin/git diff", "app.py"),
        ("git rev-list HEAD | xargs -n1 git show", "template"),
        ("for c in $(git rev-list HEAD); do git show $c; done", "template"),
        ("git log $(echo -p)", "template"),
    ],
)
def test_a_secret_is_left_out_with_a_note_and_the_rest_stays(repo, line, kept):
    before = repo.snapshot()
    ours = repo.rosh("-c", line)
    assert SECRET not in ours.stdout + ours.stderr
    assert kept in ours.stdout
    assert "rosh: note: git left out the content of secret files: " in ours.stderr
    assert repo.snapshot() == before
    assert SECRET in repo.run("bash", "-c", line).stdout


@pytest.mark.parametrize(
    "line",
    [
        "git diff --check",
        "git show HEAD:.env",
        "git show --stat HEAD~1:gone.key",
        "git log -p -- .env",
        "git log -L1,1:.env",
        "git show $(echo HEAD:.env)",
        "cd config; git show $(echo :0:./prod.env)",
        "git cat-file -p $(git rev-parse HEAD:.env)",
        "git show $(git rev-parse --short HEAD~1:gone.key)",
        "echo HEAD:.env | git cat-file --batch",
        "git cat-file --batch --batch-all-objects",
        "git log -L $(echo 1,1:.env)",
        "git merge-tree --trivial-merge HEAD~1 HEAD~1 HEAD",
        "git grep KEY HEAD:config",
        "git grep KEY 'HEAD^{tree}'",
        "env -i git diff",
        "command -p git diff",
        "bash -c '/usr/bin/git diff'",
    ],
)
def test_a_form_that_heeds_no_attribute_prints_no_secret(repo, line):
    ours = repo.rosh("-c", line, errors="replace")
    assert SECRET not in ours.stdout + ours.stderr
    assert "  hint: " in ours.stderr or "app.py" in ours.stdout
    assert SECRET in repo.run("bash", "-c", line, errors="replace").stdout


@pytest.mark.parametrize(
    "line",
    [
        "git log -- .env",
        "git log --stat --follow -- config/prod.env",
        "git diff --stat -- .env",
        "git show --name-status HEAD -- .env",
        "git diff -- app.py",
        "git diff -- . ':!*.env'",
        "git log -p -- .env.example",
        "git log -L1,1:app.py",
        "git stash show",
        "git grep -e --no-textconv -e KEY -- '*.py'",
        "git show HEAD:app.py",
        "git cat-file -p $(git rev-parse HEAD:app.py)",
        "git archive HEAD app.py",
        "git blame HEAD -- app.py",
    ],
)
@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_what_shows_no_secret_is_as_in_bash_with_no_note(repo, line, sandbox):
    ours = repo.rosh("-c", line, env={"ROSH_SANDBOX": sandbox, "GIT_CONFIG_NOSYSTEM": "1"})
    if sandbox == "off" and ("$(" in line or "archive" in line) and ours.returncode == 126:
        assert "needs the kernel sandbox" in ours.stderr
        return
    plain = repo.run("bash", "-c", line)
    assert (ours.returncode, ours.stdout, ours.stderr) == (0, plain.stdout, "")


def test_secrets_are_left_out_without_a_sandbox_and_in_a_linked_work_tree(repo):
    repo.git("worktree", "add", "-q", "../linked")
    ours = repo.rosh("-c", "git log -p", cwd=repo.top / "linked", env={"ROSH_SANDBOX": "off"})
    assert (SECRET in ours.stdout, "+KEY=template" in ours.stdout) == (False, True)
    assert "rosh: note: " in ours.stderr


def test_the_note_of_a_search_does_not_depend_on_what_a_secret_holds(repo):
    found, missing = (repo.rosh("-c", f"git grep {word}") for word in ("CANARY", "SPARROW"))
    assert (found.returncode, found.stderr) == (missing.returncode, missing.stderr)


def test_no_listed_option_makes_a_log_or_a_summary_print_a_secret(repo):
    log = repo.shell().policy.commands["git"].subcommands["log"]
    plain = [name for name, spec in log.options.items() if not spec.roles or spec.optional]
    lines = [f"git {form} {name}" for name in plain for form in ("log", "diff HEAD --stat")]
    shell = repo.shell()
    judged = {line: shell.check(line) for line in lines}
    unguarded = [line for line, found in judged.items() if not found.needs.guards]
    assert len(unguarded) > 200
    assert SECRET not in repo.run("bash", "-c", "\n".join(unguarded)).stdout


@pytest.mark.parametrize("line", ["git d", "git stash -q; git stash show -p", "git add -A; git d"])
def test_an_alias_and_a_line_in_an_overlay_leave_secrets_out_too(repo, need, line):
    need(not repo.shell("dev").context.no_overlay(), "an overlay")
    repo.git("config", "alias.d", "diff HEAD")
    ours = repo.rosh("--policy", "draft" if ";" in line else "dev", "-c", line)
    repo.roshctl("draft", "discard", "--all")
    assert (SECRET in ours.stdout, "app.py" in ours.stdout) == (False, True), ours.stderr


@pytest.mark.parametrize("policy", ["dev", "draft"])
def test_git_leaves_secrets_out_when_a_script_starts_it(repo, need, policy):
    need(not repo.shell("dev").context.no_overlay(), "an overlay")
    repo.write("check.sh", "git diff; git log -p")
    repo.write(repo.top / "policy.toml", POLICY.replace("readonly", policy))
    ours = repo.rosh("-c", "bash check.sh")
    repo.roshctl("draft", "discard")
    assert SECRET not in ours.stdout + ours.stderr
    assert '+KEY = "changed"' in ours.stdout and '+KEY = "second"' in ours.stdout
    assert "git left out the content" in ours.stderr


def test_a_script_that_clears_its_environment_can_still_use_git(repo, need):
    need(not repo.shell("dev").context.no_overlay(), "an overlay")
    script = 'env -i PATH="$PATH:$PATH" git log --format=%s; env -i "$(which git)" --version'
    repo.write("check.sh", script)
    ours = repo.rosh("--policy", "dev", "-c", "bash check.sh")
    assert (ours.returncode, ours.stdout[:20]) == (0, "two\none\ngit version ")


def test_scripts_get_the_real_git_where_it_has_no_secret_to_print(place, need):
    need(not place.shell("dev").context.no_overlay(), "an overlay")
    place.git("init", "-q")
    place.write(".env", SECRET)
    place.write("check.sh", "which git")
    ours = place.rosh("--policy", "dev", "-c", "bash check.sh")
    assert ours.stdout == place.run("bash", "check.sh").stdout
