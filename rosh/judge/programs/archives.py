"""Secrets inside archives: members that a line names, and tar files that it prints whole."""

from __future__ import annotations

import os

from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry
from rosh.policy.model import Rule

# The options with which each program prints members.
_PRINTING = {"tar": ("-O",), "unzip": ("-p", "-c"), "cpio": ("--to-stdout",), "ar": ("-p",)}
_OPERANDS_BEFORE_MEMBERS = {"unzip": 1, "ar": 1, "zipgrep": 2}
# The programs that would show the text in a tar file: as it is, and after expanding it.
_SHOWERS = ("cat", "*grep", "rg", "ag", "ack", "strings", "less", "more", "sed", "*awk", "tail")
_EXPANDERS = ("*z*cat", "*z*grep", "*z*less", "*zmore", "*zdiff")
_UNPACKERS = ("gunzip", "bunzip2", "unxz", "unzstd", "zcat")
_COMPRESSORS = ("gzip", "pigz", "bzip2", "xz", "lzma", "zstd", "lz4")
_MOST_BYTES = 1 << 28


def check(invocation: Invocation, name: str, levels: list[Parsed]) -> bool:
    """Refuse a secret member that is named. Says whether the command may print members."""
    parsed = levels[-1]
    prints = name == "zipgrep" or parsed.entry.name == "ar p" or parsed.has(*_PRINTING[name])
    for word in _members(name, parsed) if prints else ():
        if rule := _rule(invocation.inquiry, invocation.folders[0], word.text):
            hint = rule.reason or "a listing of the archive can show that it is there"
            message = f"the member {quoted(word.text)} is a secret"
            invocation.inquiry.obey(rule, "secret", message, word, hint, word.text)
    return prints or bool(parsed.unlisted) or any(UNKNOWN in w.text for w in invocation.words)


def _members(name: str, parsed: Parsed) -> list[Argument]:
    if name == "cpio" and parsed.has("-f", "--nonmatching"):
        return []
    words = parsed.operands[_OPERANDS_BEFORE_MEMBERS.get(name, 0) :]
    texts = [word.text for word in words]
    return words[: texts.index("-x")] if "-x" in texts else words


def _rule(inquiry: Inquiry, folder: str, member: str) -> Rule | None:
    """An archive does not say where it was made, so the root, the folder and the home all count."""
    starts = ("", folder, inquiry.context.home or "")
    places = [os.path.normpath("/" + f"{start}/{member}".lstrip("/")) for start in starts]
    return next(filter(None, map(inquiry.secrets.rule, places)), None)


def check_whole(invocation: Invocation, parsed: Parsed, files: list[tuple[Argument, str]]) -> None:
    """Refuse to print a whole tar file that holds a secret, as `zcat backup.tgz` would."""
    inquiry, name = invocation.inquiry, parsed.entry.name
    if name in _UNPACKERS or (name in _COMPRESSORS and parsed.has("-d", "--decompress")):
        expands = not parsed.has("-t", "-l")
    elif name in ("rg", "ag"):
        expands = parsed.has("-z", "--search-zip")
    else:
        expands = matches_any(_EXPANDERS, name) and name != "zipgrep"
    for word, real in files if inquiry.disk.walk else ():
        shown = expands or (real.endswith(".tar") and matches_any(_SHOWERS, name))
        if shown and os.path.isfile(real):
            _check_tar(inquiry, invocation.folders[-1], word, real)


def _check_tar(inquiry: Inquiry, folder: str, word: Argument, real: str) -> None:
    hint = "`tar -tf ARCHIVE` lists it, and `tar -xOf ARCHIVE` prints it without its secrets"
    names = inquiry.disk.remember(("members", real), lambda: _names(real))
    if names is None:
        message = f"{quoted(word.text)} is an archive that rosh cannot search for secrets"
        inquiry.ask("secret", message, word, hint)
    for member in names or ():
        if rule := _rule(inquiry, folder, member):
            message = f"{quoted(word.text)} holds a secret, {quoted(member)}"
            inquiry.obey(rule, "secret", message, word, hint, word.text)
            return


def _names(path: str) -> list[str] | None:
    """The files in a tar file. None if it is too large, damaged, or packed in another way."""
    import lzma
    import tarfile
    import zlib

    names = []
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.offset_data + member.size > _MOST_BYTES:
                    return None
                if member.isfile():
                    names.append(member.name)
    except (tarfile.TarError, OSError, EOFError, lzma.LZMAError, zlib.error):
        return None
    return names
