"""A draft's changes as a patch that `git apply` takes, and as a summary. See git-diff(1)."""

import base64
import difflib
import hashlib
import io
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from rosh.draft.changes import Change, Version

Kind = Literal["header", "hunk", "added", "removed", "context"]
Row = tuple[Kind, bytes]  # without its newline

_SIGNS: dict[bytes, Kind] = {b"@": "hunk", b"+": "added", b"-": "removed", b" ": "context"}
_BINARY_ROW = 52  # bytes
_SNIFFED = 8000  # git calls a file binary if there is a NUL among so many bytes


class Edit(NamedTuple):
    """One entry of a patch. It is about a file or a link, since a patch cannot hold a folder."""

    old_path: str
    path: str
    old: Version | None
    new: Version | None


def edits(changes: Iterable[Change]) -> list[Edit]:
    """A file that is deleted, and added elsewhere with the same content, is a rename."""
    found = []
    for path, old, new, *_ in changes:
        old, new = (None if not side or side.is_folder else side for side in (old, new))
        if old and new and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
            found += [Edit(path, path, old, None), Edit(path, path, None, new)]
        elif old or new:
            found.append(Edit(path, path, old, new))
    return _with_renames(found)


def _with_renames(found: list[Edit]) -> list[Edit]:
    added = {edit.path: edit.new for edit in found if edit.new and not edit.old}
    sizes = {new.size for new in added.values()} - {0}
    deleted = {
        _identity(edit.old): edit
        for edit in found
        if edit.old and not edit.new and edit.old.size in sizes and edit.path not in added
    }
    replaced = {edit.path for edit in found if not edit.new}
    sources = {}
    for path, new in added.items():
        if deleted and path not in replaced and (source := deleted.pop(_identity(new), None)):
            sources[path] = source
    gone = {source.path for source in sources.values()}
    return [
        sources[edit.path]._replace(path=edit.path, new=edit.new) if edit.path in sources else edit
        for edit in found
        if edit.path not in gone
    ]


def _identity(version: Version) -> tuple[int, bytes]:
    return stat.S_IFMT(version.mode), _object_name(version.content())


def rows(edit: Edit) -> Iterator[Row]:
    old, new = (side.content() if side else b"" for side in (edit.old, edit.new))
    headers = list(_headers(edit))
    if not headers and old == new:
        return  # of the permissions, a patch carries only whether the owner may execute
    before, after = _quoted(f"a/{edit.old_path}"), _quoted(f"b/{edit.path}")
    yield "header", b"diff --git %s %s" % (before, after)
    yield from (("header", header) for header in headers)
    if old == new:
        return
    if _is_binary(old) or _is_binary(new):
        names = [_object_name(old) if edit.old else b"0" * 40]
        names.append(_object_name(new) if edit.new else b"0" * 40)
        yield "header", b"index " + b"..".join(names)
        yield "header", b"GIT binary patch"
        yield from (("context", row) for content in (new, old) for row in _literal(content))
        return
    for sign, name, side in ((b"---", before, edit.old), (b"+++", after, edit.new)):
        ended = name + b"\t" if b" " in name else name  # for patch(1), which stops at a space
        yield "header", b"%s %s" % (sign, ended if side else b"/dev/null")
    yield from _hunks(old, new)


def summary(edit: Edit) -> tuple[str, str]:
    """The edit's path, and a few words on what happens to it."""
    old, new = (side.content() if side else b"" for side in (edit.old, edit.new))
    words = []
    if not edit.old or not edit.new:
        words.append("new" if edit.new else "deleted")
    elif edit.old.mode != edit.new.mode:
        words.append(f"mode {stat.S_IMODE(edit.old.mode):o} to {stat.S_IMODE(edit.new.mode):o}")
    if edit.new and stat.S_ISLNK(edit.new.mode):
        words.append(f"link to {os.fsdecode(new)}")
    elif old != new and (_is_binary(old) or _is_binary(new)):
        words.append(f"binary, {len(old)} to {len(new)} bytes")
    elif old != new:
        kinds = [kind for kind, _ in _hunks(old, new)]
        words.append(f"+{kinds.count('added')} -{kinds.count('removed')}")
    if edit.old_path != edit.path:
        return f"{edit.old_path} => {edit.path}", ", ".join(["renamed", *words])
    return edit.path, ", ".join(words)


def _headers(edit: Edit) -> Iterator[bytes]:
    old, new = (_git_mode(side) if side else None for side in (edit.old, edit.new))
    if old and new and old != new:
        yield from (b"old mode " + old, b"new mode " + new)
    elif old and not new:
        yield b"deleted file mode " + old
    elif new and not old:
        yield b"new file mode " + new
    if edit.old_path != edit.path:
        yield b"similarity index 100%"
        yield from (b"rename from " + _quoted(edit.old_path), b"rename to " + _quoted(edit.path))


def _git_mode(version: Version) -> bytes:
    if stat.S_ISLNK(version.mode):
        return b"120000"
    return b"100755" if version.mode & stat.S_IXUSR else b"100644"


def _quoted(path: str) -> bytes:
    """A name with unusual bytes is put in quotes, with octal escapes, as git expects."""
    name = os.fsencode(path)
    unusual = b'"\\\x7f' + bytes(range(0x20))
    spelled = b"".join(b"\\%03o" % byte if byte in unusual else bytes([byte]) for byte in name)
    return name if spelled == name else b'"%s"' % spelled


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED]


def _object_name(content: bytes) -> bytes:
    blob = b"blob %d\0%s" % (len(content), content)
    return hashlib.sha1(blob, usedforsecurity=False).hexdigest().encode()


def _literal(content: bytes) -> Iterator[bytes]:
    """Each row starts with its number of bytes, from A for 1 to z for 52."""
    yield b"literal %d" % len(content)
    packed = zlib.compress(content)
    for start in range(0, len(packed), _BINARY_ROW):
        piece = packed[start : start + _BINARY_ROW]
        length = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[len(piece) - 1]
        yield bytes([length]) + base64.b85encode(piece, pad=True)
    yield b""


def _hunks(old: bytes, new: bytes) -> Iterator[Row]:
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for row in list(difflib.diff_bytes(difflib.unified_diff, before, after))[2:]:
        yield _SIGNS[row[:1]], row.removesuffix(b"\n")
        if not row.endswith(b"\n"):
            yield "context", b"\\ No newline at end of file"
