"""Which word of a git command is its subcommand."""

import pytest

from rosh.git.forms import form_of


@pytest.mark.parametrize(
    "own",
    [
        "--no-pager",
        "-C .",
        "-c a.b=c",
        "--git-dir .git",
        "--config-env a.b=HOME",
        "--config-env=a.b=HOME",
        "--shallow-file none",
    ],
)
def test_the_subcommand_is_found_after_gits_own_options(place, own):
    place.git("init", "-q")
    assert "No commits yet" in place.git(*own.split(), "status", "-v")
    form = form_of([*own.split(), "status", "-v"])
    assert form.name == "status" and form.prints_files
