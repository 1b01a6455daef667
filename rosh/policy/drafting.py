"""A first catalogue entry from a program's help texts. Every role and refusal in it is a guess."""

import re
import textwrap
from collections.abc import Iterator, Mapping

import tomlkit

from rosh.base.terms import Role
from rosh.base.text import escape
from rosh.policy import manuals

_RUNNING = "build exec execute run start"
_CHANGING = (
    "add append apply cancel change clean clear commit create delete deploy destroy drop edit "
    "erase fix flush forget import init install kill migrate modify move overwrite prune publish "
    "purge push reload remove rename reset restart restore revoke rm rotate save send set stop "
    "sync truncate uninstall update upgrade upload wipe write"
)
_VERB = re.compile(rf"(?i)(?:{'|'.join([*_RUNNING.split(), *_CHANGING.split()])})s?\b")
# Most options that "set", "add" or "remove" something only do so for the output.
_STRONG_VERB = re.compile(r"(?i)(?:create|delete|edit|execute|modify|overwrite|save|update)s?\b")
_IN_PLACE = re.compile(r"(?i)\bin[ -]?place\b")
_PREFACE = """\
# Drafted from the program's --help. docs/catalogue.md describes every key. To finish it:
#  1. Check each `refuse`, and add one to whatever else writes or runs another program.
#  2. Check the roles: FILE is read, OUTPUT is written, and TEXT is no path.
#  3. Add lines to `allows` and `refuses`, and run `roshctl policy test --command {name}`.
#  4. Once all of it is right, delete `confined`. Until then it runs only in the kernel sandbox.
"""


def seems_to_change(name: str, summary: str) -> bool:
    """By a verb in its name, or at the start of its summary."""
    words = name.strip("-").split("-")
    if words[0] in ("no", "dry", "list", "show", "print"):
        return False
    described = (_STRONG_VERB if name.startswith("-") else _VERB).match(summary)
    return bool(_VERB.fullmatch(words[0]) or described or _IN_PLACE.search(f"{name} {summary}"))


def entry_text(name: str, text: str, inner: Mapping[str, str]) -> str:
    """The entry's file. `inner` has the help of each subcommand that was asked for its own."""
    subcommands = manuals.subcommands(text)
    description = manuals.description(text).removeprefix(f"{name} ").removeprefix("- ")
    rows = [
        _PREFACE.format(name=name),
        _pair("summary", _phrase(description) or "is described by its --help"),
        *(['syntax = "words"'] if manuals.has_whole_words(text) else []),
        _pair("confined", "has an entry that nobody has checked yet"),
        f"allows = [{_string(f'{name} --help')}]",
        "refuses = []",
        *_arguments(text, "options", with_operands=not subcommands),
    ]
    for (word, *aliases), summary in subcommands.items():
        rows += ["", f"[subcommands.{_string(word)}]", _pair("summary", _phrase(summary))]
        if aliases:
            rows.append(f"aliases = [{', '.join(map(_string, aliases))}]")
        if seems_to_change(word, summary):
            rows += _refusal(word)
        else:
            if manuals.has_whole_words(inner.get(word, "")):
                rows.append('syntax = "words"')
            table = f"subcommands.{_string(word)}.options"
            rows += _arguments(inner.get(word, ""), table, with_operands=True)
    return "\n".join(rows) + "\n"


def _refusal(name: str) -> list[str]:
    """Without a `risk`, `dev` would run the command in an overlay, as it runs a project's code."""
    refusal = _pair("refuse", "seems to make a change, going by its help")
    runs_code = name.strip("-").split("-")[0] in _RUNNING.split()
    return [refusal] if runs_code else [refusal, _pair("risk", "unsafe")]


def _arguments(text: str, table: str, with_operands: bool) -> Iterator[str]:
    if with_operands:
        yield 'operands = ["FILE..."]'
    options = list(manuals.options(text))
    if not any("--help" in option.spellings for option in options):
        yield 'flags = "--help"'
    if options:
        yield f"\n[{table}]"
    seen: set[str] = set()
    for option in options:
        if spellings := [spelling for spelling in option.spellings if spelling not in seen]:
            seen.update(spellings)
            yield _option(spellings, option)


def _option(spellings: list[str], option: manuals.Option) -> str:
    key, summary, role = " ".join(spellings), _phrase(option.summary), _role(option)
    if role:
        key += f"[={role}]" if option.rest.startswith("[") else f"={role}"
    name = max(spellings, key=len)
    if seems_to_change(name, option.summary) and role != "OUTPUT":
        return f"{_string(key)} = {{ {', '.join([_pair('summary', summary), *_refusal(name)])} }}"
    return _pair(_string(key), summary)


def _role(option: manuals.Option) -> Role | None:
    required = "required" in option.spellings.values()
    # More than two words beside the spellings are a description that has no gap before it.
    if not required and (not option.rest.strip(".") or len(option.rest.split()) > 2):
        return None
    about = " ".join([*option.spellings, option.rest, option.summary]).lower()
    # Go's programs show only the value's type, which says nothing of its use.
    shown = about if option.rest == "string" else option.rest
    is_path = re.search(r"(?i)file|path|dir|folder|^\W*out", shown)
    if not is_path:
        return "TEXT"
    return "OUTPUT" if re.search(r"\b(?:out(?:put)?|write|save|dest\w*)\b", about) else "FILE"


def _phrase(text: str) -> str:
    first = textwrap.shorten(text.split(". ")[0], 70, placeholder="...").removesuffix(".")
    return first[0].lower() + first[1:] if first[1:2].islower() else first


def _pair(key: str, text: str) -> str:
    return f"{key} = {_string(text)}"


def _string(text: str) -> str:
    return tomlkit.string(escape(text)).as_string()
