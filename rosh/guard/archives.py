"""The guard of tar, unzip, cpio and ar. It lists what would be printed, and drops the secrets."""

from __future__ import annotations

import codecs
import os
import shutil
import sys

from rosh.guard.program import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    Option = tuple[str, ...]  # its name, and its value if that is a word of its own

_TAR_LETTERS = "bCfFgHIKLNTVX"  # those that take a value
_TAR_VALUES = ("--file", "--directory", "--exclude", "--use-compress-program", "--files-from")
# What extracts, and what would change how a listing names the members.
_TAR_UNLISTED = (
    *("-x", "--extract", "--get", "-O", "--to-stdout", "-v", "--verbose", "-R", "--block-number"),
    *("--show-transformed-names", "--show-stored-names", "--quoting-style", "--quote-chars"),
)
_CPIO_LETTERS = "CDEFHIMORW"
_CPIO_VALUES = ("--file", "--format", "--pattern-file", "--block-size", "--io-size", "--warning")


def run(program: Program, arguments: list[str]) -> NoReturn:
    guards = {"tar": _tar, "unzip": _unzip, "cpio": _cpio, "ar": _ar}
    program.become(guards[program.name](program, arguments))


def _tar(tar: Program, arguments: list[str]) -> list[str]:
    if arguments and not arguments[0].startswith("-"):
        arguments = _with_dashes(arguments)
    words = _split(arguments, _TAR_LETTERS, _TAR_VALUES)
    if not any(_is(word, ("-O", "--to-stdout")) for word in words):
        return arguments
    words = _rereadable(tar, words, ("-f", "--file"))
    listing = _flat([word for word in words if not _is(word, _TAR_UNLISTED)])
    rows = _list(tar, ["-t", "--quoting-style=escape", *listing])
    names = [os.fsdecode(codecs.escape_decode(os.fsencode(row))[0]) for row in rows]
    return [*(f"--exclude={_pattern(name)}" for name in _secrets(tar, names)), *_flat(words)]


def _with_dashes(arguments: list[str]) -> list[str]:
    """`xf a.tar` as `-x -f a.tar`."""
    words, rest = [], arguments[1:]
    for letter in arguments[0]:
        words.append(f"-{letter}")
        if letter in _TAR_LETTERS and rest:
            words.append(rest.pop(0))
    return words + rest


def _unzip(unzip: Program, arguments: list[str]) -> list[str]:
    place, letters = 0, ""
    while place < len(arguments) and arguments[place].startswith("-"):
        letters += arguments[place].partition("P")[0]  # -P is followed by a password
        place += 2 if arguments[place].partition("P")[1:] == ("P", "") else 1
    if set(letters).isdisjoint("pc") or letters.startswith("-Z"):
        return arguments
    operands = arguments[place:]
    # A listing cannot match names without regard to case, so there every member counts.
    names = _list(unzip, ["-Z1", *(operands[:1] if "C" in letters else operands)])
    secrets = _secrets(unzip, names)
    if not secrets:
        return arguments
    if len(secrets) == len(names):
        sys.exit(0)  # zipgrep asks for each member in turn, and unzip would complain of this one
    return [*arguments, *([] if "-x" in operands else ["-x"]), *map(_pattern, secrets)]


def _cpio(cpio: Program, arguments: list[str]) -> list[str]:
    words = _split(arguments, _CPIO_LETTERS, _CPIO_VALUES)
    if not any(_is(word, ("--to-stdout",)) for word in words):
        return arguments
    words = _rereadable(cpio, words, ("-F", "-I", "--file"))
    unlisted = ("--to-stdout", "-v", "--verbose", "-V", "--dot")
    names = _list(cpio, ["-t", *_flat([word for word in words if not _is(word, unlisted)])])
    if not (secrets := _secrets(cpio, names)):
        return _flat(words)
    choosing = ("-f", "--nonmatching", "-E", "--pattern-file", "--")
    options = [word for word in words if word[0].startswith("-") and not _is(word, choosing)]
    return [*_flat(options), "--", *map(_literal, _others(names, secrets))]


def _ar(ar: Program, arguments: list[str]) -> list[str]:
    count = next((n for n, word in enumerate(arguments) if not word.startswith("-")), 0) or 1
    options, operands = arguments[:count], arguments[count:]
    if not any("p" in word for word in options if not word.startswith("--")):
        return arguments
    names = _list(ar, ["t", *operands])
    secrets = _secrets(ar, names)
    return [*options, operands[0], *_others(names, secrets)] if secrets else arguments


def _others(names: list[str], secrets: list[str]) -> list[str]:
    """The members that are not secrets. If there are none, this exits.

    A program that is given no member's name would print them all.
    """
    others = [name for name in names if name not in secrets]
    if not others:
        sys.exit(0)
    return others


def _list(program: Program, arguments: list[str]) -> list[str]:
    """Standard input is given to the program only if it can be read again afterwards."""
    try:
        start = os.lseek(0, 0, os.SEEK_CUR)
    except OSError:
        return os.fsdecode(program.ask(arguments)).split("\n")[:-1]
    listed = program.ask(arguments, 0)
    os.lseek(0, start, os.SEEK_SET)
    return os.fsdecode(listed).split("\n")[:-1]


def _secrets(program: Program, names: list[str]) -> list[str]:
    if not names:
        # The listing may have failed, and then any member could be a secret. So the real program
        # runs only to print its errors.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    folders = (os.getcwd(), program.environment.get("HOME", ""))
    secrets = [name for name in names if program.rules.hides_member(name, folders)]
    if secrets:
        program.note("archive", secrets)
    return secrets


def _rereadable(program: Program, words: list[Option], naming: Sequence[str]) -> list[Option]:
    """The same command, with a copy in place of an archive that comes through a pipe."""
    naming_words = [word for word in words if _is(word, naming)]
    last = naming_words[-1] if naming_words else ("", "-")
    source = last[1] if last[1:] else last[0].partition("=")[2]
    if source != "-" and (os.path.isfile(source) or not os.path.exists(source)):
        return words
    if source == "-" and os.isatty(0):
        return words
    copy = f"{program.new_folder()}/archive"
    with open(os.dup(0) if source == "-" else source, "rb") as stream, open(copy, "wb") as file:
        shutil.copyfileobj(stream, file)
    return [(naming[0], copy), *(word for word in words if word not in naming_words)]


def _split(arguments: list[str], letters: str, names: Sequence[str]) -> list[Option]:
    """Options and operands, with clusters taken apart. `letters` and `names` take a value."""
    words: list[Option] = []
    rest = list(arguments)
    while rest:
        word = rest.pop(0)
        if word == "--":
            return [*words, ("--", *rest)]
        if word in names and rest:
            words.append((word, rest.pop(0)))
        elif word.startswith("--") or not word.startswith("-") or word == "-":
            words.append((word,))
        elif word[1] not in letters:
            words.append((word[:2],))
            rest = [f"-{word[2:]}", *rest] if word[2:] else rest
        elif word[2:] or rest:
            words.append((word[:2], word[2:] or rest.pop(0)))
        else:
            words.append((word,))
    return words


def _is(word: Option, options: Sequence[str]) -> bool:
    """Whether this is one of the options, perhaps abbreviated."""
    name = word[0].partition("=")[0]
    abbreviates = name.startswith("--") and len(name) > 4
    return name in options or (abbreviates and any(o.startswith(name) for o in options))


def _flat(words: list[Option]) -> list[str]:
    return [text for word in words for text in word]


def _pattern(name: str) -> str:
    """A pattern for a name as a listing showed it. Programs differ in how they escape the rest."""
    return "".join(c if c.isascii() and (c.isalnum() or c in "./_ ") else "*" for c in name)


def _literal(name: str) -> str:
    return "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in name)
