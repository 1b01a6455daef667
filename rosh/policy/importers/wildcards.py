"""Path rules as pi and opencode write them, where `*` crosses `/` in every pattern.

In rosh, a pattern with no slash sees only a path's last component, and a relative one matches at
any depth. A refusal may come out wider than its source for that, but an exception may not.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rosh.base.paths import WORKSPACE

if TYPE_CHECKING:
    from collections.abc import Iterable

    from rosh.base.terms import Verdict
    from rosh.policy.importers.conversion import Conversion, Section

Written = tuple[str, "Verdict", str]  # a pattern, its verdict and its reason


def add_paths(conversion: Conversion, section: Section, rules: Iterable[Written]) -> None:
    """An allow that comes before every refusal is left out.

    It has no effect in the source, but here it would open the secrets that `readonly` hides.
    """
    denied = False
    for pattern, verdict, reason in rules:
        if pattern and not pattern.strip("*"):
            pattern, denied = "*", False
            conversion.sections[section].clear()
        if verdict == "deny" or (verdict == "ask" and not denied):
            denied = denied or verdict == "deny"
            for form in _wide(pattern):
                conversion.add(section, form, verdict, reason)
        elif pattern.endswith("/") or ("//" in pattern and not pattern.startswith(("~", "$HOME"))):
            conversion.leave_out(pattern, "allow", "it matches no file")
        elif conversion.sections[section]:
            conversion.add(section, _exact(pattern, section), verdict, reason)


def _wide(pattern: str) -> list[str]:
    pattern = re.sub(r"\A(\.\.?/)+(?=.)", "", pattern)
    forms = [pattern]
    if _crosses(pattern):
        forms.append(f"*/{pattern}")
    # The source refuses `grep -r x FOLDER` by that word. rosh looks at the files that are read.
    if not pattern.endswith(("*", "/")) and not re.fullmatch(r"\*\.[^/]*", pattern):
        forms.append(f"{pattern}/*")
    return forms


def _exact(pattern: str, section: Section) -> str:
    """For a rule that makes an exception to an earlier one, and so must reach no further."""
    if section == "paths" and re.search(r"/\*+\Z", pattern):
        pattern = pattern.rstrip("*") + "?*"  # `dir/*` would also match a file named `dir`
    rooted = pattern.startswith(("/", "*")) or pattern.partition("/")[0] in ("~", "$HOME")
    if not rooted:
        return f"{WORKSPACE}/{pattern}"
    return f"*/{pattern}" if _crosses(pattern) else pattern


def _crosses(pattern: str) -> bool:
    """Whether a pattern without a slash can match across one."""
    return "/" not in pattern and re.search(r"[^*]\*|\?", pattern) is not None
