"""Lines that need scratch space or a hidden setting give bash's own answer, and need no note."""

import shutil

import pytest


def assert_as_bash(home, line, folder=None, **env):
    ours, plain = home.rosh(line, folder, **env), home.bash(line, folder, **env)
    assert (ours.returncode, ours.stdout, ours.stderr) == (0, plain.stdout, plain.stderr)
    return ours.stdout + ours.stderr


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("git status --short", " M icon.png"),
        ("git diff", "+size 3005"),
        ("git archive HEAD logo.png | tar xO | wc -c", "3000"),
        ("git describe --dirty", "-dirty"),
        ("git log --show-signature -2", 'Good "git" signature for dev@example.test'),
        ("git log --format='%G? %GS' -2", "G Example"),
        ("git verify-tag v1", "[ultimate]"),
        ("git tag -v v1", "Good signature"),
        ("git config --list", "core.abbrev=9"),
        ("git -C ../linked log --oneline", "Add a guide"),
        ("git submodule status", "library"),
        ("go list ./...", "example.test/d"),
        ("go doc fmt.Println", "Println"),
        ("npm root -g", ".npm-global"),
        ("rg --sort=path todo src README.md", "TODO"),
    ],
)
def test_a_reading_command_gets_what_it_needs(home, need, line, shown):
    need(shutil.which(line.split()[0]), line.split()[0])
    assert shown in assert_as_bash(home, line)


def test_a_setting_that_checks_signatures_gets_the_public_keys(home):
    settings = home.top / "signatures.gitconfig"
    settings.write_text("[include]\npath = ~/.gitconfig\n[log]\nshowSignature = true\n")
    settings.chmod(0o644)
    assert "[ultimate]" in assert_as_bash(home, "git log -2", GIT_CONFIG_GLOBAL=str(settings))


def test_a_containers_safe_directory_opens_another_owners_checkout(home, need):
    folder = need(home.foreign, "root")
    assert "Explain add" in assert_as_bash(home, "git log -p -1 && git status -s", folder)
    assert "dubious" in home.rosh("git status", folder, GIT_CONFIG_COUNT="0").stderr


def test_the_copies_of_settings_hold_no_secret(home):
    line = 'npm -v; git verify-tag v1; find "$TMPDIR" -type f; cat "$TMPDIR"/.rosh-npmrc'
    shown = home.rosh(line).stdout
    assert ("prefix=" in shown, "pubring" in shown) == (True, True)
    assert ("CANARY" in shown, "private-keys" in shown) == (False, False)


def given(key, value):
    return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": value}


@pytest.mark.parametrize(
    ("line", "variables", "named"),
    [
        ("git status", {"GIT_DIR": "/elsewhere"}, "$GIT_DIR"),
        ("git status", {"GIT_CONFIG_GLOBAL": "{project}/settings"}, "$GIT_CONFIG_GLOBAL"),
        ("git status", given("core.fsmonitor", "touch ran"), "core.fsmonitor"),
        ("tar --version", {"TAR_OPTIONS": "--checkpoint-action=exec=id"}, "$TAR_OPTIONS"),
        ("rg text", {"RIPGREP_CONFIG_PATH": "{project}/rgrc"}, "--pre, -L"),
    ],
)
def test_a_setting_that_cannot_be_given_is_noted(place, line, variables, named):
    place.git("init", "-q")
    place.write("settings", "[core]\nfsmonitor = touch ran\n")
    place.write("rgrc", "--pre\ntouch\n--glob\n!*.md\n-L\n")
    env = {name: value.format(project=place.project) for name, value in variables.items()}
    before = place.snapshot()
    done = place.rosh("-c", line, env=env | {"ROSH_SANDBOX": "off"})
    assert named in done.stderr.partition("rosh: note: ")[2]
    assert place.snapshot() == before


def test_a_credential_in_the_callers_settings_is_not_passed_on(place):
    env = given("url.https://user:CANARY@example.test/.insteadOf", "hub:")
    done = place.rosh("-c", "env; git config --list", env=env)
    assert "CANARY" not in done.stdout + done.stderr


def test_a_draft_keeps_the_large_files_that_git_stores(place, need):
    need(shutil.which("git-lfs"), "git-lfs")
    need(not place.shell("dev").context.no_overlay(), "an overlay")
    start = """git init -q; git config user.name Example; git config user.email dev@example.test
        git lfs install --skip-repo; git lfs track '*.png'; echo old >a.png
        git add -A; git commit -qm one; echo new >a.png"""
    place.run("bash", "-ec", start, check=True)
    for line, content in (("git stash -q", "old\n"), ("git stash pop -q", "new\n")):
        done = place.rosh("--policy", "draft", "-c", f"{line} && cat a.png")
        assert (done.returncode, done.stdout) == (0, content)
    assert place.roshctl("draft", "discard").returncode == 0
