"""Real git is the oracle: for discovery, for the file formats, and for what runs a program."""

import os
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rosh.git import files
from rosh.git.repository import distrust, find, is_harmless, quieting, tracked

ENTRY = tomllib.loads((Path(__file__).parents[2] / "policies/commands/git.toml").read_text())
HARMLESS = tuple(ENTRY["harmless_config"])
LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture(autouse=True)
def _git(need):
    need(shutil.which("git"), "git")


def start(place, folder=".", *options):
    place.write(f"{folder}/a.txt", "one\n")
    place.git("-C", folder, "init", "-q", *options)
    place.git("-C", folder, "add", "a.txt")
    place.git("-C", folder, "commit", "-qm", "One")
    return place.project / folder


@pytest.fixture
def repo(place):
    return start(place)


def doubt(folder):
    return distrust(find(str(folder)), HARMLESS)


def trap(place, name="../trap"):
    """A program that leaves a mark, and the mark."""
    mark = place.top / "mark"
    program = place.write(name, f"#!/bin/sh\n: >{mark}\nexit 1\n")
    program.chmod(0o755)
    return program, mark


def diff_after_touch(place, **options):
    """git diff rewrites the index when a file's time has changed but its content has not."""
    os.utime(place.project / "a.txt", (1, 1))
    return place.run("git", "diff", **options)


LAYOUTS = [
    "mkdir -p x/y; cd x/y",
    "cd .git/refs",
    "git init -q x; cd x",
    "git init -q --bare x; cd x/objects",
    "git worktree add -q x; cd x",
    "git init -q --separate-git-dir ../apart x; cd x",
    "git init -q x; mv x/.git y; ln -s ../y x/.git; cd x",
    "git init -q x; mv x/.git y; printf 'gitdir: ../y\\r\\n' >x/.git; cd x",
    "mkdir -p x/.git; cd x",
    "git init -q x; cd x; rm -r .git/objects",
    "git init -q x; cd x; rm -r .git/refs",
    "git init -q x; cd x; echo junk >.git/HEAD",
    "git init -q x; cd x; echo 'ref: heads/main' >.git/HEAD",
    "git init -q x; cd x; printf 'ref:\\n\\t refs/x' >.git/HEAD",
    "git init -q x; cd x; printf 'ref:\\vrefs/x' >.git/HEAD",
    "git init -q x; cd x; printf 'ref:%250srefs/x' >.git/HEAD",
    "git init -q x; cd x; printf '%040d\\n' 1 >.git/HEAD",
    "git init -q x; cd x; printf '%039d\\n' 1 >.git/HEAD",
    "git init -q x; cd x; ln -sf refs/heads/main .git/HEAD",
    "git init -q x; cd x; mv .git/HEAD .git/H; ln -s H .git/HEAD",
    "git init -q x; cd x; rm .git/HEAD; mkdir .git/HEAD",
    "git init -q x; cd x; echo ../../.git >.git/commondir",
    "git init -q x; cd x; echo nowhere >.git/commondir",
    "mkdir x; cd x; echo 'ref: refs/x' >HEAD; echo ../.git >commondir",
    "mkdir x; cd x; echo 'gitdir: nowhere' >.git",
    "mkdir x; cd x; echo junk >.git",
    "mkdir x; cd x; ln -s nowhere .git",
    "mkdir x; cd x; echo text >HEAD",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_repository_is_the_one_that_git_finds(place, repo, layout):
    folder = place.run("bash", "-ec", f"{layout}; pwd -P", check=True).stdout.splitlines()[-1]
    asked = ("git", "rev-parse", "--path-format=absolute")
    folders = place.run(*asked, "--git-dir", "--git-common-dir", cwd=folder)
    found = find(folder)
    if folders.returncode:
        assert found is None
    else:
        assert [found.git_dir, found.common_dir] == folders.stdout.splitlines()
        top = place.run(*asked, "--show-toplevel", cwd=folder).stdout.strip()
        assert found.top == (top or found.git_dir)


def test_a_fifo_named_dot_git_is_passed_over(repo):
    # Older versions of git go on to the parent, and newer ones stop with an error.
    (repo / "x").mkdir()
    os.mkfifo(repo / "x/.git")
    assert find(str(repo / "x")).top == str(repo)


def test_a_folder_outside_any_repository_has_none(place):
    assert find(str(place.project / "missing")) is None


PIECES = [
    *("[core]", "[A.b]", '[a "B c"]', '[a  "x\\"\\\\\\y"]', '[a ""]', "[a", "]", "key", "Key-2"),
    *("\nk=", "\nk = v", "=", " ", "\t", "\n", "\n", "\r\n", "\r", '"', '"q #;"', "#", ";", "\\"),
    *("\\\n", "\\n", '\\"', "\\\\", "é", "\v", "_"),
]


@settings(max_examples=400, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.sampled_from(["[s]", "\ufeff[s]\nk="]), st.lists(st.sampled_from(PIECES), max_size=9))
def test_configuration_is_read_as_git_reads_it(place, opening, pieces):
    file = place.project / "config"
    file.write_bytes((opening + "".join(pieces)).encode())
    listed = place.run("git", "config", "-f", file, "-lz", text=False)
    if listed.returncode:
        with pytest.raises(files.Unreadable):
            files.settings(str(file))
        return
    # Versions of git differ in whether a tab inside a value becomes a space.
    blanks = str.maketrans("\t\r", "  ")
    items = [item.partition("\n") for item in listed.stdout.decode().split("\0")[:-1]]
    expected = [(key, value.translate(blanks) if has else "true") for key, has, value in items]
    assert [(k, v.translate(blanks)) for k, v in files.settings(str(file))] == expected


def test_ordinary_clones_are_trusted(place, repo):
    place.git("clone", "-q", ".", "../clone")
    place.git("clone", "-q", "--mirror", ".", "../mirror")
    place.git("worktree", "add", "-q", "../linked")
    place.git(*LOCAL, "submodule", "add", "-q", str(place.top / "clone"), "lib")
    place.write(".husky/_/pre-commit")
    for setting in (
        "user.name=Zoë",
        "alias.up=!git pull",
        "core.hooksPath=.husky/_",
        "core.sshCommand=ssh -i key",
        "branch.feature/x.vscode-merge-base=origin/main",
        "http.https://example.test/.extraheader=X: y",
        "remote.origin.gh-resolved=base",
        "gc.auto=0",
    ):
        place.git("config", *setting.split("=", 1))
    for folder in (".", "lib", "../clone", "../mirror", "../linked", ".git"):
        assert doubt((repo / folder).resolve()) is None, folder


@pytest.mark.parametrize(
    ("text", "clause"),
    [
        ("[core]\nfsmonitor = {}", "sets core.fsmonitor"),
        ("[user]name=x\n[CORE] FSMonitor={}", "sets core.fsmonitor"),
        ("[user]\nname = x # \\\n[core]fsmonitor={}", "sets core.fsmonitor"),
        ("[user]\nname = x\\\\\n[core]fsmonitor={}", "sets core.fsmonitor"),
        ("[core]\nfsmonitor = false\nfsmonitor = {}", "sets core.fsmonitor"),
        ('[core "fsmonitor\0"]\nx = {}', "has a damaged or unreadable config"),
        ("[diff]\nexternal = {}", "sets diff.external"),
        ('[diff "algorithm=x"]\ntextconv = {}', "sets diff.algorithm=x.textconv"),
        ('[filter "x"]\nclean = {}', "sets filter.x.clean"),
        ("[include]\npath = ../more", "sets include.path"),
    ],
)
def test_a_setting_that_runs_a_program_is_found(place, repo, text, clause):
    program, mark = trap(place)
    place.write(".gitattributes", "a.txt diff=algorithm=x filter=x\n")
    place.write("more", f"[core]\nfsmonitor = {program}\n")
    place.write("a.txt", "two\n")
    with (repo / ".git/config").open("a") as config:
        config.write(text.format(program))
    assert doubt(repo) == clause
    place.run("git", "diff")
    assert mark.exists()


@pytest.mark.parametrize(
    ("line", "clause"),
    [
        ("git config remote.origin.promisor true", "sets remote.origin.promisor"),
        ("git config extensions.partialClone origin", "sets extensions.partialclone"),
        ("git config core.worktree ~", "sets core.worktree"),
        ("git config format.pretty %G?", "sets format.pretty"),
        ("git config core.hooksPath '~/hooks'", "hook"),
        ("git update-index --split-index", "split index"),
        ("git -c index.threads=2 update-index --force-write-index", "threaded index"),
        (
            "git sparse-checkout set --sparse-index x; git config --worktree index.sparse false",
            "sparse",
        ),
        (
            "git config extensions.worktreeConfig true; git config --worktree diff.external x",
            "sets diff.external",
        ),
    ],
)
def test_other_ways_to_run_or_write_are_found(place, repo, line, clause):
    place.write("folder/b.txt")
    place.git("add", ".")
    place.git("commit", "-qm", "Two")
    place.run("bash", "-ec", line, check=True)
    assert clause in doubt(repo)


@pytest.mark.parametrize("folder", [".git/hooks", "hooks"])
def test_the_hook_that_git_diff_runs_is_found_and_switched_off(place, repo, folder):
    if folder == "hooks":
        place.git("config", "core.hooksPath", folder)
    _, mark = trap(place, f"{folder}/post-index-change")
    assert "post-index-change" in doubt(repo)
    index = (repo / ".git/index").read_bytes()
    diff_after_touch(place, env=quieting(find(str(repo)), place.env))
    assert not mark.exists()
    (repo / ".git/index").write_bytes(index)
    diff_after_touch(place)
    assert mark.exists()


@pytest.mark.parametrize("version", ["2", "4"])
def test_a_nested_repository_counts_once_the_index_holds_it(place, repo, version):
    start(place, "lib")
    start(place, "lib/inner")
    place.git("-C", "lib", "add", "inner")
    program, mark = trap(place)
    place.git("-C", "lib/inner", "config", "core.fsmonitor", str(program))
    place.git("status")
    assert (doubt(repo), mark.exists()) == (None, False)
    place.git("add", "lib")
    place.git("update-index", "--index-version", version)
    assert doubt(repo) == "has a submodule, lib/inner, that sets core.fsmonitor"
    place.git("status")
    assert mark.exists()


def test_a_submodule_that_leads_back_to_its_parent_ends_the_search(place, repo):
    start(place, "lib")
    place.git("add", "lib")
    shutil.rmtree(repo / "lib")
    (repo / "lib").symlink_to(".")
    assert doubt(repo) is None


@pytest.mark.parametrize("name", ["config", "config.worktree", "index", "commondir", "HEAD"])
@pytest.mark.parametrize(
    "damage", ["mkfifo", "truncate -s 1G", "ln -s /dev/zero", "ln -s /proc/self/status"]
)
def test_a_hostile_file_is_distrusted_without_waiting(place, repo, name, damage):
    place.run("bash", "-ec", f"cd .git; rm -f {name}; {damage} {name}", check=True)
    found = find(str(repo))
    if name == "HEAD" and damage.startswith("ln"):
        assert found is None  # git skips it too
        return
    assert "damaged or unreadable" in distrust(found, HARMLESS)
    assert tracked(found, [str(repo / ".env")]) == set()
    assert quieting(found, place.env).get("GIT_CONFIG_KEY_0", "core.fsmonitor") == "core.fsmonitor"


@pytest.mark.parametrize("version", ["2", "4"])
def test_no_damage_to_the_index_raises(place, repo, version):
    place.git("update-index", "--index-version", version)
    file, found = repo / ".git/index", find(str(repo))
    whole = file.read_bytes()
    answers = set()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + b"\xff" + whole[at + 1 :]):
            file.write_bytes(damaged)
            answers.add(distrust(found, HARMLESS))
    assert {None, "has a damaged or unreadable index"} <= answers


@pytest.mark.parametrize("version", ["2", "3", "4"])
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_tracked_files_are_those_that_git_lists(place, version, hashes):
    repo = start(place, ".", f"--object-format={hashes}")
    names = [".env", "é/\udcff.pem", "d/" + "x" * 200, "d/y", *("n" * n for n in range(1, 10))]
    for name in names:
        place.write(name)
    place.git("add", *(["-N"] if version != "2" else []), ".")
    blob = place.git("rev-parse", "HEAD:a.txt").strip()
    names.append("long/" * 900 + "name")
    place.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{names[-1]}")
    place.git("update-index", "--index-version", version)
    assert (repo / ".git/index").read_bytes()[7] == int(version)
    paths = {f"{repo}/{name}" for name in names}
    others = {f"{repo}/.env.local", f"{repo}/d", f"{repo}x/.env", f"{place.home}/.env"}
    assert tracked(find(str(repo)), paths | others) == paths


def test_a_submodules_files_are_tracked_too(place, repo):
    inner = start(place, "lib") / "a.txt"
    assert tracked(find(str(repo)), [str(inner)]) == set()
    place.git("add", "lib")
    assert tracked(find(str(repo)), [str(inner)]) == {str(inner)}


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("color.ui=always", True),
        ("Core.QuotePath", True),
        ("core.pager=cat", True),
        ("core.fsmonitor=false", True),
        ("core.hooksPath=/dev/null", True),
        ("safe.directory=*", True),
        ("core.fsmonitor", False),
        ("core.pager=CAT", False),
        ("core.pager=cat; id", False),
        ("core.hooksPath=hooks", False),
        ("core.worktree=.", False),
        ("diff.x.textconv=id #.binary=", False),
        ("remote.x.partialCloneFilter=.url=", False),
        ("", False),
    ],
)
def test_a_setting_on_the_command_line_is_matched_by_key_and_value(setting, expected):
    assert is_harmless(setting, HARMLESS) is expected


def test_nothing_is_overridden_where_nothing_is_switched_on(place, repo):
    place.write(place.home / ".gitconfig", "[include]\npath = ~/more\n[core]\nfsmonitor = false\n")
    place.write(place.home / "more", "[include]\npath = ~/more\n[core]\nhooksPath = ~/hooks\n")
    assert quieting(find(str(repo)), place.env | {"GIT_CONFIG_SYSTEM": os.devnull}) == {}


@pytest.mark.parametrize("file", ["project/.git/config", "config_home/git/config", "home/more"])
def test_the_file_monitor_is_switched_off_wherever_it_is_set(place, repo, file):
    program, mark = trap(place)
    place.write(place.home / ".gitconfig", "[include]\npath = more\n")
    place.write(place.top / file, f"[core]\nfsmonitor = {program}\n")
    own = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "a.b", "GIT_CONFIG_VALUE_0": "kept"}
    quiet = own | quieting(find(str(repo)), place.env | own)
    assert place.run("sh", "-c", "git status >&2 && git config a.b", env=quiet).stdout == "kept\n"
    assert not mark.exists()
    place.git("status")
    assert mark.exists()
