"""The completions for other shells: up to date, and working in each real shell."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.conftest import BIN
from tests.screen import Screen

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "completions"
SHELLS = {
    "bash": (["--norc"], f"source {FOLDER}/bash/rosh; source {FOLDER}/bash/roshctl"),
    "zsh": (["-f"], f"fpath=({FOLDER}/zsh $fpath); autoload compinit; compinit -u -D"),
    "fish": (["-N"], f"set -p fish_complete_path {FOLDER}/fish; set fish_autosuggestion_enabled 0"),
}
FINISHED = {
    "rosh --noprof": "rosh --noprofile",
    "rosh --policy stri": "rosh --policy strict",
    "rosh --policy=stri": "rosh --policy=strict",
    "rosh --policy mine": "rosh --policy mine.toml",
    "rosh -o pipef": "rosh -o pipefail",
    "rosh -e mine": "rosh -e mine.toml",
    "roshctl appr": "roshctl approve",
    "roshctl policy imp": "roshctl policy import",
    "roshctl policy import mine": "roshctl policy import mine.toml",
    "roshctl log --foll": "roshctl log --follow",
    "roshctl log --json --verdict de": "roshctl log --json --verdict deny",
    "roshctl check --policy stri": "roshctl check --policy strict",
}


def contents(folder):
    return {p.relative_to(folder): p.read_text() for p in folder.rglob("*") if p.is_file()}


def test_the_completions_match_the_definitions_of_the_arguments(place):
    place.run(sys.executable, ROOT / "scripts/make-completions", place.project, check=True)
    assert contents(FOLDER) == contents(place.project), "run scripts/make-completions"


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_works_in_the_real_shell(shell, place, need):
    program, (options, setup) = need(shutil.which(shell), shell), SHELLS[shell]
    place.write("mine.toml")
    env = place.env | {"PATH": f"{BIN}:{place.env['PATH']}"}
    with Screen([program, *options], env, place.project, columns=300) as screen:
        screen.enter(f"{setup}; echo lo''aded")
        screen.wait_for_row("loaded")
        for typed, finished in FINISHED.items():
            screen.send(f"\x15{typed}\t")
            screen.wait_until(lambda end=finished: screen.current.endswith(end), finished)
