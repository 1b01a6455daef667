"""Programs whose settings the policy hides, such as ~/.npmrc.

Such a program gets a copy of the harmless part, or the line gets a note that it ran without them.
"""

from __future__ import annotations

import os

from rosh.base.files import read_regular
from rosh.base.notes import Note, listing
from rosh.base.paths import expand_home
from rosh.judge.bash.expansion import Argument
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry
from rosh.policy.entry import Entry

_LARGEST = 1 << 26
_PUBLIC_KEYS = (
    *("pubring.kbx", "pubring.gpg", "trustdb.gpg", "gpg.conf", "common.conf"),
    *("trustedkeys.kbx", "trustedkeys.gpg", "public-keys.d/pubring.db"),
)
_NPM_SECRETS = ("//", "auth", "password", "token", "secret", "key", "otp")


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    inquiry, program = invocation.inquiry, levels[0].entry
    context = inquiry.context
    for name in levels[-1].entry.heeds:
        if name == "~/.npmrc":
            _npm(invocation)
        elif name == "~/.gnupg":
            give_public_keys(inquiry)
        elif name.startswith("CAP_"):
            if not context.no_sandbox:
                _note(inquiry, f"`{program.name}` needs {name}, which the sandbox takes away")
        elif name.startswith(("~/", "/")):
            path = expand_home(name, context.home)
            if inquiry.secrets.rule(path) and os.access(path, os.R_OK):
                _note(inquiry, f"`{program.name}` could not read {name}, which is a secret")
        elif context.trusted.get(name, "") in ("", context.environment.get(name)):
            continue
        elif name in context.environment:
            _note(inquiry, f"`{program.name}` ran with the policy's ${name}, not the caller's")
        elif name == "RIPGREP_CONFIG_PATH":
            _ripgrep(invocation, levels[0], context.trusted[name])
        else:
            _note(inquiry, f"`{program.name}` ran without ${name}, which the policy drops")


def give_public_keys(inquiry: Inquiry) -> None:
    """GnuPG locks its folder even to check a signature, so it gets a copy without private keys."""
    context = inquiry.context
    folder = context.environment.get("GNUPGHOME") or expand_home("~/.gnupg", context.home)
    copies = {f".rosh-gnupg/{name}": _read(inquiry, f"{folder}/{name}") for name in _PUBLIC_KEYS}
    inquiry.needs.files.update({name: content for name, content in copies.items() if content})
    inquiry.needs.files.setdefault(".rosh-gnupg/gpg.conf", b"")  # so that the folder is there
    inquiry.needs.environment["GNUPGHOME"] = "$TMPDIR/.rosh-gnupg"


def _npm(invocation: Invocation) -> None:
    inquiry = invocation.inquiry
    path = expand_home("~/.npmrc", inquiry.context.home)
    chosen = any(name.lower() == "npm_config_userconfig" for name in inquiry.context.environment)
    if chosen or not inquiry.secrets.rule(path) or not os.path.isfile(path):
        return
    rows = os.fsdecode(_read(inquiry, path)).splitlines(keepends=True)
    inquiry.needs.files[".rosh-npmrc"] = os.fsencode("".join(filter(_is_plain_setting, rows)))
    inquiry.needs.environment["NPM_CONFIG_USERCONFIG"] = "$TMPDIR/.rosh-npmrc"
    words = {word.text for word in invocation.words}
    if "config" in words and ("get" not in words or "userconfig" in words):
        _note(inquiry, "a copy of ~/.npmrc was read in its place, without the credentials")


def _is_plain_setting(row: str) -> bool:
    """Whether a row of .npmrc is free of secrets. A comment is not: it may hold an old token."""
    key, equals, value = row.strip().partition("=")
    secret = any(word in key.lower() for word in _NPM_SECRETS)
    secret = secret or "@" in value.partition("://")[2] or "?" in value
    return bool(equals) and not secret and not key.startswith(("#", ";"))


def _ripgrep(invocation: Invocation, parsed: Parsed, path: str) -> None:
    """The file has one argument on each line. Options that only shape the search are kept."""
    inquiry, entry = invocation.inquiry, parsed.entry
    if parsed.has("--no-config"):
        return
    path = os.path.join(inquiry.context.folder, path)
    text = "" if inquiry.secrets.rule(inquiry.disk.resolve(path)) else _text(inquiry, path)
    rows = [row for row in map(str.strip, text.split("\n")) if row and not row.startswith("#")]
    kept: list[str] = []
    dropped = []
    while rows:
        count = 2 if _parsed(entry, rows[:1]).lacks_value else 1
        option, rows = rows[:count], rows[count:]
        if _only_shapes(_parsed(entry, option)):
            kept += option
        else:
            dropped.append(option[0].partition("=")[0])
    inquiry.needs.files[".rosh-ripgreprc"] = os.fsencode("".join(f"{row}\n" for row in kept))
    inquiry.needs.environment["RIPGREP_CONFIG_PATH"] = "$TMPDIR/.rosh-ripgreprc"
    if dropped:
        _note(inquiry, f"`{entry.name}` ran without a part of its settings: {listing(dropped)}")


def _parsed(entry: Entry, words: list[str]) -> Parsed:
    return Parsed(entry, [Argument(word, 0, 0) for word in words])


def _only_shapes(parsed: Parsed) -> bool:
    """Whether these options only shape the search, and could not change a line's verdict."""
    specs = [spec for _, spec, _ in parsed.given]
    matters = any(s.refuse or s.confined or s.follows or s.operands is not None for s in specs)
    texts = all(spec.roles in ((), ("TEXT",)) for spec in specs)
    return texts and not (matters or parsed.unlisted or parsed.operands)


def _text(inquiry: Inquiry, path: str) -> str:
    return os.fsdecode(_read(inquiry, path)).removeprefix("\ufeff")


def _read(inquiry: Inquiry, path: str) -> bytes:
    """A file's bytes. They are empty if a rule closes the file altogether, and for a preview."""
    rule = inquiry.secrets.rule(path)
    if not inquiry.disk.walk or (rule and rule.verdict != "secret"):
        return b""
    try:
        return read_regular(path, _LARGEST)
    except OSError:
        return b""


def _note(inquiry: Inquiry, message: str) -> None:
    inquiry.needs.notes.append(Note("setting", message))
