"""psql and pg_isready: their connection strings, their SQL, and psql's backslash commands."""

from __future__ import annotations

import re
from urllib.parse import unquote

from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import sql
from rosh.judge.programs.databases.common import check_orders, connect
from rosh.judge.programs.objection import Objection

# \deu and \dRs are left out, since their + forms show passwords. An argument may hold no backquote,
# which runs a shell, no colon, which expands a variable, and no backslash, which starts a command.
_DESCRIBING = re.compile(
    r"""\\(?: d(?:[Eimstv]+|[aAbcCdDfFgLlnoOpPTuxXy]|A[cfop]|config|dp|e[stw]|f[anptw]+|F[dpt]
                 |P[itn]+|rds|rg|Rp)? | l | list | z | s[fv] | conninfo | x | timing )
        [S+x]* (?:[ ]+[\w.*?$"|()\[\],;-]+)* [ ;]*""",
    re.VERBOSE,
)
_URI = re.compile(
    r"postgres(?:ql)?://(?:[^@/?]*@)?(?P<host>\[[^\]@]*\]|[^:/?@,]*)(?::[\d\0]*)?"
    r"(?:/[^?@]*)?(?:\?(?P<settings>[^@]*))?"
)
# `options` would undo the read-only setting, and most others name a file or a second address.
_SETTINGS = (
    *("host", "port", "dbname", "user", "password", "sslmode", "connect_timeout"),
    *("application_name", "target_session_attrs"),
)


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    inquiry, parsed = invocation.inquiry, levels[0]
    entry, hosts = parsed.entry, parsed.values_of("-h")
    for word in [*parsed.values_of("-d"), *parsed.operands[:1]]:
        try:
            hosts += [word._replace(text=host) for host in _hosts_in(word.text)]
        except Objection as objection:
            objection.report(inquiry, entry, "the connection string", word)
    if hosts[1:]:
        inquiry.ask("url", f"`{entry.name}` is given more than one host", hosts[1])
    for host in hosts:
        if not re.fullmatch(r"/[^,]*", host.text):  # the folder of a socket
            connect(invocation, entry, host, "PGHOSTADDR={address}")
    orders = parsed.values_of("-c")
    check_orders(invocation, entry, orders, _read)
    if orders and "PGSERVICE" in inquiry.context.environment:
        _refuse_service(invocation, orders[0])


def _refuse_service(invocation: Invocation, at: Argument) -> None:
    message = "the service that PGSERVICE names could undo the connection's read-only setting"
    hint = "set PGHOST, PGUSER and PGDATABASE in its place"
    invocation.inquiry.ask("embedded-program", message, at, hint)


def _hosts_in(database: str) -> list[str]:
    """libpq takes a database's name for a connection string if it looks like one."""
    if database.startswith(("postgres://", "postgresql://")):
        if not (found := _URI.fullmatch(database)):
            raise Objection("is not a plain address")
        pairs = [unquote(pair) for pair in (found["settings"] or "").split("&") if pair]
        pairs += [f"host={unquote(found['host'])}"] if found["host"] else []
        if UNKNOWN not in database and UNKNOWN in "".join(pairs):
            raise Objection("is not a plain address")
    elif "=" in database:
        if not re.fullmatch(r"(?: *[\w\0]+=[!#-&(-\[\]-~\0]+(?: +|$))+", database, re.ASCII):
            raise Objection("is not plain", "write KEY=VALUE, with no quotes or spaces in a value")
        pairs = database.split()
    else:
        return []
    settings = [pair.partition("=") for pair in pairs]
    for key, _, _ in settings:
        if key not in _SETTINGS and UNKNOWN not in key:
            raise Objection(f"sets {quoted(key)}, which is not known to be harmless")
    return [value for key, _, value in settings if key == "host"]


def _read(order: str) -> None:
    """The text of -c is one backslash command, or else goes to the server as it is."""
    if not order.startswith("\\"):
        sql.check(order, "postgres")
    elif not _DESCRIBING.fullmatch(order):
        hint = r"\d, \dt, \l and their like run, each in a -c of its own"
        raise Objection("is not one of psql's describing commands", hint)
