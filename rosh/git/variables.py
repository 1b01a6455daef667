"""Those of the caller's GIT_ variables that a line can keep, although the policy drops them."""

from __future__ import annotations

import os

from rosh.base.paths import inside
from rosh.base.patterns import matches_any
from rosh.git import config, credentials
from rosh.git.repository import is_harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

# None of these names a program, a file to write, or another repository than the judge finds.
_HARMLESS = (
    *("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM", "GIT_AUTHOR_*", "GIT_COMMITTER_*"),
    *("GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "GIT_*_PATHSPECS"),
    *("GIT_NO_REPLACE_OBJECTS", "GIT_NAMESPACE", "GIT_NOTES_REF", "GIT_NOTES_DISPLAY_REF"),
    *("GIT_DIFF_OPTS", "GIT_LFS_SKIP_SMUDGE"),
)
_FILES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


def kept(
    inherited: Mapping[str, str], workspace: str | None, harmless: Callable[[], tuple[str, ...]]
) -> dict[str, str]:
    """The variables to keep. `harmless` gives the patterns of settings that name no program."""
    found = {name: inherited[name] for name in inherited if matches_any(_HARMLESS, name)}
    for name in _FILES:
        # The judge trusts these files as the user's own, so they may not lie in the workspace.
        path = inherited.get(name, "")
        if path.startswith("/") and not (workspace and inside(os.path.realpath(path), workspace)):
            found[name] = path
    settings = [
        (key, value)
        for key, value in config.given(inherited)
        if is_harmless(f"{key}={value}", harmless()) and "=" not in key
        if not credentials.masks(key, value) and not key.lower().startswith("credential.")
    ]
    return found | config.as_variables(settings, {})


def lost(inherited: Mapping[str, str], environment: Mapping[str, str]) -> list[str]:
    """The keys of the caller's settings that a line does not get."""
    passed = config.given(environment)
    lost = [key for key, value in config.given(inherited) if (key, value) not in passed]
    # These matter only for reaching a remote, and their keys can hold a credential.
    return [key for key in lost if not key.lower().startswith(("credential.", "http.", "url."))]
