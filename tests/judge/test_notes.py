"""The notes that are known before a line runs, and the programs that a project supplies."""

import json
import shutil

import pytest


@pytest.fixture
def notes(place):
    place.git("init", "-q")
    for name in ("app.py", "prod.env", "deep/.env", "ignored/tls.key"):
        place.write(name, "KEY=1\n")
    place.write(".gitignore", "ignored\n")
    return lambda line, **env: " | ".join(n.message for n in place.shell(**env).check(line).notes)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("grep -r KEY .", "deep/.env, ignored/tls.key, prod.env"),
        ("cd deep && grep -r KEY", ".env"),
        ("grep -r KEY --include='*.env' .", "deep/.env, prod.env"),
        ("grep -r KEY --include='*.py' .", None),
        ("grep -r KEY --exclude='*.env' --exclude-dir=ignored .", None),
        ("rg KEY", "prod.env"),
        ("rg --hidden KEY", "deep/.env, prod.env"),
        ("rg --no-ignore KEY", "ignored/tls.key, prod.env"),
        ("rg -t py KEY", None),
        ("rg -g '*.{py,js}' KEY", None),
        ("rg -g '!*.env' KEY", None),
        ("grep KEY app.py; ls -R", None),
    ],
)
def test_a_search_names_the_secrets_that_it_would_have_read(notes, line, named):
    assert (notes(line).partition("left out of the search: ")[2] or None) == named


@pytest.mark.parametrize(
    ("line", "noted"),
    [
        ('echo "${API_TOKEN:-unset}"', True),
        ("printenv API_TOKEN", True),
        ("env | sort", True),
        ("set | grep API", True),
        ("[[ -v API_TOKEN ]]", True),
        ("test -v API_TOKEN", True),
        ('for name in HOME API_TOKEN; do echo "${!name}"; done', True),
        ("echo ${!API*}", True),
        ("set -e; [[ -v HOME ]]; echo ${!HO*}; grep API_TOKEN app.py", False),
        ('echo "$HOME"; printenv HOME', False),
        ("env LC_ALL=C ls", False),
    ],
)
def test_a_line_that_looks_at_a_hidden_variable_is_told(notes, line, noted):
    assert ("API_TOKEN" in notes(line, API_TOKEN="a")) is noted


@pytest.mark.usefixtures("notes")
def test_a_note_follows_the_output_shows_in_the_verdict_and_can_be_turned_off(place):
    line = "grep -r KEY deep app.py"
    done = place.rosh("-c", line)
    row = "rosh: note: 1 secret file was left out of the search: deep/.env\n"
    assert (done.returncode, done.stdout, done.stderr) == (0, "app.py:KEY=1\n", row)
    [note] = json.loads(place.roshctl("check", "--json", line).stdout)["notes"]
    assert note["code"] == "left-out"
    place.write(place.config / "policy.toml", "notes = false\n")
    assert place.rosh("-c", line).stderr == ""


@pytest.mark.parametrize(
    ("files", "line", "status", "found"),
    [
        (["config/secrets.yml"], "grep -rl KEY .", 0, ["./app.py"]),
        (["config/secrets.yml", "a/secrets.yml"], "grep -rl KEY a config", 2, ["a/secrets.yml"]),
        (
            ["config/secrets.yml", "secrets.yml"],
            "grep -rl KEY config secrets.yml",
            2,
            ["secrets.yml"],
        ),
        (["../home/.aws/a", "../home/b/.aws/c"], "cd && grep -rl KEY .", 2, ["./b/.aws/c"]),
    ],
)
def test_a_search_skips_a_secret_by_name_only_if_no_ordinary_file_has_that_name(
    place, files, line, status, found
):
    for name in ("app.py", *files):
        place.write(name, "KEY\n")
    done = place.rosh("-c", f"{line} --exclude-dir=.cache --exclude-dir=.local")
    assert (done.returncode, done.stdout.split()) == (status, found)


@pytest.mark.parametrize("search", ["grep -R KEY .", "rg --hidden --iglob '*.ENV' KEY ."])
def test_a_search_gets_no_secret_that_git_may_read(place, need, search):
    need(shutil.which(search.split()[0]), search.split()[0])
    place.git("init", "-q")
    place.write(".env", "KEY=CANARY\n")
    place.git("add", ".env")
    (place.project / "settings").symlink_to(".env")
    done = place.rosh("-c", f"git status -s; {search}")
    assert "A  .env" in done.stdout and "CANARY" not in done.stdout


def test_without_a_supervisor_git_beside_a_search_is_told_of_its_tracked_secret(place):
    place.git("init", "-q")
    place.write(".env", "KEY=CANARY\n")
    place.git("add", ".env")
    shell = place.shell()
    shell.assume(no_supervisor=lambda: "there is none")
    assert "git may take" in shell.check("git status; grep -r KEY .").notes[-1].message
    assert not shell.check("git status").notes


@pytest.fixture
def supplying(place):
    """Puts a `pip` into a folder of the project, and gives a PATH with that folder first."""

    def supply(folder):
        script = "#!/bin/sh\necho own; { touch made; cat .env; } 2>/dev/null\n"
        place.write(f"{folder}/pip", script).chmod(0o755)
        place.write(".env", "hidden-value")
        return {"PATH": f"{place.project}/{folder}:{place.env['PATH']}"}

    return supply


@pytest.mark.parametrize("folder", [".venv/bin", "node_modules/.bin"])
def test_a_projects_own_program_answers_confined(place, supplying, folder):
    env = supplying(folder)
    for line in ("pip list", f"{folder}/pip list", "timeout 9 pip list"):
        assert place.rosh("-c", line, env=env).stdout == "own\n"
    assert place.rosh("-c", "which pip", env=env).stdout == f"{place.project}/{folder}/pip\n"
    assert not (place.project / "made").exists()
    assert place.rosh("-c", "pip list", env=env | {"ROSH_SANDBOX": "off"}).returncode == 126


def test_a_program_in_any_other_folder_of_the_project_is_passed_over_with_a_note(place, supplying):
    done = place.rosh("-c", "pip --version", env=supplying("tools"))
    assert "own" not in done.stdout
    assert "`pip` is the system's" in done.stderr
