"""What rosh takes for ignored, held against git's own answer."""

import pytest

from rosh.git.ignoring import Ignoring

PATHS = [
    "a.log", "keep.log", "a.py", "build/out", "build/keep", "src/build", "src/a.log", "src/a.py",
    "src/deep/b.log", "src/deep/b.py", "doc/x/y.tmp", "#hash", "a b", "é.o",
]  # fmt: skip


def ignoring(place, changed=None):
    def read(path):
        return changed or Ignoring.read(f"{place.project}/{path}")

    return Ignoring(str(place.project), place.env, read)


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "*.log\n!keep.log\n"},
        {".gitignore": "build/\n!build/keep\n"},
        {".gitignore": "build/*\n!build/keep\n"},
        {".gitignore": "/build\ndoc/**/*.tmp\n\\#hash\na b\n?.py\n"},
        {".gitignore": "*\n!*/\n!*.py\n"},
        {".gitignore": "\ufeff*.log\r\n!\r\nbad\\\n*.o\r\n"},
        {".gitignore": "*.log\n", "src/.gitignore": "!a.log\n/deep/*.py\n"},
        {"src/.gitignore": "*\n"},
        {".git/info/exclude": "*.py\n", ".gitignore": "!/a.py\n"},
        {"../config_home/git/ignore": "*.log\n", ".git/info/exclude": "!keep.log\n"},
        {"../home/.gitconfig": "[core]\nexcludesFile = ~/mine\n", "../home/mine": "build\n"},
    ],
)
def test_a_path_is_ignored_when_git_ignores_it(place, files):
    place.git("init", "-q")
    for name, text in (dict.fromkeys(PATHS, "") | files).items():
        place.write(name, text)
    by_git = place.run("git", "check-ignore", "-z", "--stdin", input="\0".join(PATHS)).stdout
    rules = ignoring(place)
    assert [path for path in PATHS if rules.ignores(path, False)] == by_git.split("\0")[:-1]


def test_a_tracked_file_is_never_ignored(place):
    place.git("init", "-q")
    place.write("build/kept")
    place.git("add", ".")
    place.write(".gitignore", "build\n")
    rules = ignoring(place)
    assert not rules.ignores("build/kept", False) and not rules.ignores("build", True)
    assert rules.ignores("build/new", False)


def test_a_changed_tree_can_add_rules_and_lift_none(place):
    place.write(".gitignore", "*.log\n")
    rules = ignoring(place, b"!*.log\n*.o\n")
    assert [rules.ignores(name, False) for name in ("a.log", "a.o", "a.c")] == [True, True, False]
