"""sqlite3's SQL and dot-commands. The sandbox stops any write; this check explains why."""

from __future__ import annotations

import re
from urllib.parse import unquote

from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import guards, sql
from rosh.judge.programs.databases.common import check_orders
from rosh.judge.programs.objection import Objection

_DESCRIBING = """
databases dbinfo dump fullschema indexes indices schema tables table sha3sum show help version
headers header mode nullvalue separator width timer timeout eqp explain print quit exit
""".split()  # noqa: SIM905


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    parsed = levels[0]
    if parsed.has("-version", "-help"):
        return
    for word in parsed.operands[:1]:
        if word.text.startswith("file:"):
            invocation.check_paths([word._replace(text=_path_in(word.text))], content=True)
    if not parsed.operands[1:]:
        objection = Objection("takes orders from its input", "give each as an argument")
        objection.report(invocation.inquiry, parsed.entry, "`sqlite3`", invocation.words[0])
    check_orders(invocation, parsed.entry, parsed.values_of("-cmd") + parsed.operands[1:], _read)
    guards.require(invocation, "sqlite3")


def _path_in(uri: str) -> str:
    """The file that SQLite opens for a `file:` URI. It ends the name at an escaped NUL too."""
    path = re.split(r"[?#]|%00", re.sub(r"^file:(?://[^/]*)?", "", uri))[0]
    return unquote(path, errors="surrogateescape")


def _read(order: str) -> None:
    if not order.startswith("."):
        sql.check(order, "sqlite")
    elif re.split(r"[\s;]", order[1:])[0] not in _DESCRIBING:
        hint = ".tables, .schema, .indexes and .dump run, spelled in full"
        raise Objection("is not one of sqlite3's describing commands", hint)
