"""Readers for git's configuration and index. The files may be damaged or hostile."""

import os

from rosh.base.files import read_regular

CONFIG_LIMIT = 1 << 20
INDEX_LIMIT = 1 << 28
_LONGEST_STATED = 0xFFF  # an index entry states this length for any longer name too
_LONGEST_NAME = 0xFFFF

# Blank space, a comment, a section header, or a name with its value: the grammar of git's config.c.
_ITEM = (
    r"(?s)[ \t\r\n]+|[#;][^\n]*"
    r'|\[(?P<section>[A-Za-z0-9.-]+)(?:[ \t\r]+"(?P<subsection>(?:[^"\\\n]|\\[^\n])*)")?\]'
    r"|(?P<name>[A-Za-z][A-Za-z0-9-]*)[ \t]*"
    r'(?:\n|=(?P<value>(?:[^"\\\n#;]|\\.|"(?:[^"\\\n]|\\.)*")*)(?=[\n#;]))'
)
_ESCAPES = {"\n": "", "n": "\n", "t": "\t", "b": "\b", "\\": "\\", '"': '"'}


class Unreadable(Exception):
    """There is no telling what git would make of this file."""

    def __init__(self, path: str) -> None:
        super().__init__(os.path.basename(path))


class Index:
    def __init__(self) -> None:
        self.files: list[bytes] = []
        self.submodules: list[bytes] = []
        self.complete = True  # git sees no other entries, as it does in a sparse index


def read(path: str, limit: int) -> bytes | None:
    """A regular file's content, or None if there is no such file."""
    try:
        return read_regular(path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise Unreadable(path) from error


def settings(path: str) -> list[tuple[str, str]]:
    """The keys and values of one configuration file, in order. Includes are not followed."""
    content = read(path, CONFIG_LIMIT) or b""
    if b"\0" in content:  # git would cut a key short there, and so read another key
        raise Unreadable(path)
    text = os.fsdecode(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")) + "\n\n"
    import re

    item = re.compile(_ITEM)
    found, prefix, position = [], "", 0
    while position < len(text):
        match = item.match(text, position)
        if not match:
            raise Unreadable(path)
        position = match.end()
        if match["section"]:
            prefix = match["section"].lower() + "."
            if (subsection := match["subsection"]) is not None:
                prefix += "\\".join(p.replace("\\", "") for p in subsection.split("\\\\")) + "."
            if len(prefix) > 4096:  # every key repeats it
                raise Unreadable(path)
        elif match["name"]:
            value = "true" if match["value"] is None else _value(match["value"], path)
            found.append((prefix + match["name"].lower(), value))
    return found


def _value(written: str, path: str) -> str:
    if "\\" not in written and '"' not in written:
        return written.strip(" \t\r")
    value, blanks, quoted = "", "", False
    characters = iter(written)
    for character in characters:
        if character in " \t\r" and not quoted:
            blanks += character if value else ""
            continue
        value, blanks = value + blanks, ""
        if character == '"':
            quoted = not quoted
        elif character != "\\":
            value += character
        elif (escaped := next(characters)) in _ESCAPES:
            value += _ESCAPES[escaped]
        else:
            raise Unreadable(path)
    return value


def index(path: str, hash_size: int) -> Index:
    """The entries of an index in version 2, 3 or 4; see gitformat-index(5)."""
    data, found = read(path, INDEX_LIMIT), Index()
    if data is None:
        return found
    version, count = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    if data[:4] != b"DIRC" or version not in (2, 3, 4):
        raise Unreadable(path)
    start, name = 12, b""
    try:
        for _ in range(count):
            flags = start + 40 + hash_size
            place = flags + (4 if data[flags] & 0x40 else 2)
            kept = b""
            if version == 4:  # a number says how much to drop from the end of the previous name
                drop = data[place] & 0x7F
                while data[place] & 0x80 and drop <= len(name):
                    place += 1
                    drop = (drop + 1) << 7 | data[place] & 0x7F
                if drop > len(name):
                    raise Unreadable(path)
                kept, place = name[: len(name) - drop], place + 1
            end = data.index(0, place)
            name = kept + data[place:end]
            # git trusts the stated length, so one that is wrong would show it other entries.
            length = (data[flags] & 0x0F) << 8 | data[flags + 1]
            if length != min(len(name), _LONGEST_STATED) or len(name) > _LONGEST_NAME:
                raise Unreadable(path)
            kind = data[start + 26] >> 4  # of the mode: a file, a link, a submodule or a folder
            if kind in (0o10, 0o12):
                found.files.append(name)
            elif kind == 0o16:
                found.submodules.append(name)
            else:
                found.complete = False
            start = end + 1 if version == 4 else start + ((end - start + 8) & ~7)
    except (IndexError, ValueError) as error:
        raise Unreadable(path) from error
    # Given these two extensions, git's threads start reading entries wherever they say.
    if b"EOIE" in data[-76:] and b"IEOT" in data:
        found.complete = False
    return found
