"""Programs that a project supplies: those of a virtual environment, and of node_modules.

A line's PATH has none of the workspace's folders, since a cloned repository can fill them. But
`pip show` must answer for the environment that is active. So a line that names such a program gets
the caller's PATH, and is confined like any line that runs the project's code.
"""

import os

from rosh.base.notes import Note
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.inquiry import Inquiry
from rosh.policy.entry import Entry


def check_name(inquiry: Inquiry, entry: Entry, word: Argument) -> None:
    """For a program that bash looks for in PATH."""
    if entry.builtin or not (folder := _supplier(inquiry, word.text)):
        return
    if _is_package_folder(folder) and _stays_in_sandbox(entry):
        _confine(inquiry, entry, word)
        inquiry.needs.mark_project_path()
    elif entry.local:
        inquiry.needs.openings.add("overlay")
    else:
        message = f"{quoted(word.text)} is the system's, and not the one in {folder}"
        inquiry.needs.notes.append(Note("setting", message))


def check_path(inquiry: Inquiry, entry: Entry, word: Argument) -> bool:
    """Whether a program outside the trusted folders counts as the one that the entry describes."""
    if _is_package_folder(os.path.dirname(word.text)) and _stays_in_sandbox(entry):
        _confine(inquiry, entry, word)
    elif entry.local:
        inquiry.needs.openings.add("overlay")
    else:
        return False
    return True


def check_asked(inquiry: Inquiry, names: list[Argument]) -> None:
    """For a command that says where programs are, as `which` does."""
    supplied = [word for word in names if _supplier(inquiry, word.text)]
    if not supplied:
        return
    if inquiry.context.no_sandbox:
        message = f"with no sandbox, the project's {quoted(supplied[0].text)} is left out of PATH"
        inquiry.needs.notes.append(Note("setting", message))
    else:
        message = f"{quoted(supplied[0].text)} is in one of the project's folders"
        inquiry.lose_sight("project-program", message, supplied[0])
        inquiry.needs.mark_project_path()


def _stays_in_sandbox(entry: Entry) -> bool:
    """A project's copy of a program must never get the opening that the real one would."""
    return set(entry.opens) <= {"overlay"}


def _confine(inquiry: Inquiry, entry: Entry, word: Argument) -> None:
    inquiry.lose_sight(
        "project-program", f"`{entry.name}` is the project's own copy of the program", word
    )


def _supplier(inquiry: Inquiry, name: str) -> str | None:
    """The untrusted folder in which the caller's own shell would find the program, if any."""
    context, untrusted = inquiry.context, inquiry.context.untrusted_path
    if not untrusted or not name.isprintable():
        return None
    for folder in context.trusted["PATH"].split(":"):
        path = os.path.join(context.folder, folder, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.normpath(os.path.dirname(path)) if folder in untrusted else None
    return None


def _is_package_folder(folder: str) -> bool:
    """Whether this is where a package manager installs programs, by its name or its marker file."""
    above, name = os.path.split(folder)
    if name == ".bin":
        return os.path.basename(above) == "node_modules"
    marked = any(os.path.exists(f"{above}/{marker}") for marker in ("pyvenv.cfg", "conda-meta"))
    return name == "bin" and (marked or os.path.basename(above) in (".venv", "venv"))
