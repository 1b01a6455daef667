"""The workspace, and the environment in which a line is judged and run."""

import os

from rosh.hints import Iterable, Mapping, re
from rosh.judge.disk import Disk, inside
from rosh.policy.model import Policy
from rosh.policy.patterns import matches

SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
# What sshd and login set, beside the names that a line could export anyway.
_LOGIN_NAMES = ("USER", "LOGNAME", "SHELL", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "PWD")


def find_workspace(folder: str, home: str | None) -> str | None:
    """The folder's git top level, else the folder. The root and the home folder never count."""
    never = ("/", home and os.path.realpath(home))
    start = top = os.path.realpath(folder)
    while top not in never:
        if os.path.lexists(top + "/.git"):
            return top
        top = os.path.dirname(top)
    return None if start in never else start


def cleaned(inherited: Mapping[str, str], policy: Policy, workspace: str | None) -> dict[str, str]:
    """The environment without secrets, and without what could choose or configure a program."""
    environment = dict(inherited)
    if policy.locked:
        import pwd

        kept = _matching(environment, (*policy.variables.exportable, *_LOGIN_NAMES))
        environment = {name: inherited[name] for name in kept}
        environment["HOME"] = pwd.getpwuid(os.getuid()).pw_dir
    variables = policy.variables
    unwanted = _matching(environment, variables.dropped + variables.secret)
    for name, value in list(environment.items()):
        if name in unwanted or ("@" in value and re.search(r"://[^/@\s]*:[^/@\s]+@", value)):
            del environment[name]
    environment.update(policy.environment)
    environment["PATH"] = _trusted(environment.get("PATH", ""), workspace) or ":".join(SYSTEM_PATH)
    if libraries := _trusted(environment.pop("LD_LIBRARY_PATH", ""), workspace):
        environment["LD_LIBRARY_PATH"] = libraries
    return environment


def _matching(names: Iterable[str], patterns: Iterable[str]) -> set[str]:
    """The names that match a pattern, without regard to case."""
    upper = [(name.upper(), name) for name in names]
    joined = "\n".join(name for name, _ in upper)
    return {
        name
        for pattern in map(str.upper, patterns)
        if max(pattern.replace("?", "*").split("*"), key=len) in joined  # rules out most at once
        for folded, name in upper
        if matches(pattern, folded)
    }


def _trusted(search_path: str, workspace: str | None) -> str:
    """A list of folders without those that a cloned repository could fill."""
    disk = Disk()

    def trusted(folder: str) -> bool:
        if folder in SYSTEM_PATH:
            return True
        if not folder.startswith("/") or (real := disk.resolve(folder)) == "\0":
            return False
        return not workspace or not (inside(real, workspace) or inside(folder, workspace))

    return ":".join(filter(trusted, search_path.split(":")))
