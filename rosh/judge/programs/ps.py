"""ps, which prints 0 or a dash for a column that it cannot read, and reports no error.

Most columns are public, so ps starts through the broker only when it is asked for another.
"""

from __future__ import annotations

from rosh.base.notes import Note
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed

# The kernel gives these only to a process that could trace the one in question.
_TRACED_COLUMNS = """
wchan wname exe fds pss uss rbytes rchars rops wbytes wcbytes wchars wops cgroupns ipcns mntns netns
pidns timens userns utsns eip esp stackp start_stack drs dsiz trs tsiz
""".split()  # noqa: SIM905 (as a list it fills a page)
_TRACED_FORMATS = "lvX"  # each of these letters chooses a set of columns that has one
_NAME_COLUMNS = ("o", "O", "k", "--format", "--sort")
_NAME_PROCESSES = ("-u", "-fu", "U", "C", "G", "g", "--user", "--User", "--group", "--Group")


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    words = [word.text for word in invocation.words]
    for previous, word in zip(words, words[1:], strict=False):  # noqa: RUF007 (spares an import)
        if previous.endswith(_NAME_COLUMNS) and previous.lstrip("-").isalpha():
            traced = UNKNOWN in word or _names_traced_column(word)
        elif previous.endswith(_NAME_PROCESSES) and not word.startswith("-"):
            continue
        else:
            traced = _names_traced_column(word) or _has_letter(word, _TRACED_FORMATS)
            if _has_letter(word, "e") and not word.startswith("-"):
                message = "`ps` left out other processes' variables, which can hold secrets"
                invocation.inquiry.needs.notes.append(Note("left-out", message))
        if traced:
            invocation.openings.add("processes")


def _names_traced_column(word: str) -> bool:
    return any(column in word for column in _TRACED_COLUMNS)


def _has_letter(word: str, letters: str) -> bool:
    """Whether a cluster of options, such as `axl` or `-elf`, has one of these."""
    cluster = word.removeprefix("-").partition("o")[0]  # columns can follow the o
    return cluster.isalpha() and any(letter in cluster for letter in letters)
