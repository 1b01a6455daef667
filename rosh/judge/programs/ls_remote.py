"""`git ls-remote`: where it connects, and whether the repository has a say in how."""

from __future__ import annotations

import os
import re

from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.git import repository
from rosh.git.files import Unreadable, settings
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import destinations, urls
from rosh.policy.entry import Entry

# Harmless to git's other reading forms, these choose a program, a file or a server for this one.
_TRANSPORT = (
    *("credential.*", "core.askpass", "core.sshcommand", "core.gitproxy", "ssh.*", "protocol.*"),
    *("url.*", "http.*", "remote.*.uploadpack", "remote.*.vcs", "remote.*.proxy*"),
)
_HARMLESS = ("http.*.extraheader", "http.postbuffer", "http.version")
# This pin replaces the entry's own GIT_CONFIG_PARAMETERS, so it must forbid redirects as well.
_PIN = "GIT_CONFIG_PARAMETERS='http.followRedirects=false' 'http.curloptResolve={}'"
_WEB = re.compile(r"(https?://)(?:[\w.~%:+-]+@)?(.*)", re.DOTALL)
_SSH = re.compile(
    r"ssh://(?:\w[\w.-]*@)?(?P<url>[\w.-]+)(?::\d+)?/.*|(?:\w[\w.-]*@)?(?P<scp>[\w.-]+):(?!:|//).*"
)


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    inquiry, parsed, at = invocation.inquiry, levels[-1], invocation.words[0]
    if UNKNOWN in invocation.folders[-1]:
        return
    found = repository.find(inquiry.disk.resolve(invocation.folders[-1]))
    try:
        files = repository.own_files(found) if found else []
        own = [setting for file in files for setting in settings(file)]
    except Unreadable:
        return  # programs/git.py adds a doubt for such a repository
    for word in invocation.values.get("GITCONFIG", ()):
        inquiry.ask("git-setting", "`git -c` can choose a program or a server for ls-remote", word)
    for key in dict(own):
        if matches_any(_TRANSPORT, key.lower()) and not matches_any(_HARMLESS, key.lower()):
            message = f"the repository sets {quoted(key)}, which can choose a program or a server"
            inquiry.ask("git-setting", message, at, "run `git -C / ls-remote URL`")
    for remote in parsed.operands[:1] or _default_remotes(own, at):
        addresses = [value for key, value in own if key == f"remote.{remote.text}.url"]
        if found and not addresses and _is_legacy_remote(found, remote.text):
            inquiry.ask("url", f"{quoted(remote.text)} is defined in a file of its own", remote)
        for address in addresses or [remote.text]:
            _check_address(invocation, parsed.entry, remote._replace(text=address))


def _default_remotes(own: list[tuple[str, str]], at: Argument) -> list[Argument]:
    """Which of them git takes depends on the branch, so all count."""
    names = [value for key, value in own if re.fullmatch(r"branch\..*\.remote", key)]
    names += [found[1] for key, _ in own if (found := re.fullmatch(r"remote\.(.*)\.url", key))]
    return [at._replace(text=name) for name in dict.fromkeys([*names, "origin"])]


def _is_legacy_remote(found: repository.Repository, name: str) -> bool:
    paths = (f"{found.common_dir}/{folder}/{name}" for folder in ("remotes", "branches"))
    return any(map(os.path.isfile, paths))


def _check_address(invocation: Invocation, entry: Entry, word: Argument) -> None:
    if web := _WEB.fullmatch(word.text):
        urls.check_address(
            invocation, entry._replace(pin=_PIN), word._replace(text=web[1] + web[2])
        )
    elif (ssh := _SSH.fullmatch(word.text)) and destinations.is_plain(ssh["url"] or ssh["scp"]):
        # Only ssh knows the address: the name may be an alias in ~/.ssh/config.
        host = word._replace(text=ssh["url"] or ssh["scp"])
        destinations.check_domains(invocation, entry, [host])
    elif ":" in word.text and UNKNOWN not in word.text and not word.text.startswith("file:///"):
        message = f"{quoted(word.text)} is not a plain http, https or ssh address"
        invocation.inquiry.ask("url", message, word)
