"""Whether a text of SQL only reads. The lists behind the answer are in policies/sql/."""

from rosh.judge.programs.objection import Objection, credential
from rosh.judge.programs.sql import tokens
from rosh.judge.programs.sql.dialect import Dialect, DialectName, load
from rosh.judge.programs.sql.tokens import Statement

__all__ = ["DialectName", "check"]

_QUERIES = ("select", "with", "values", "table", "(")
_DESCRIBING = ("explain", "describe", "desc")
_CHANGES = (
    *("insert", "update", "delete", "merge", "replace", "truncate", "create", "alter", "drop"),
    *("grant", "revoke", "rename", "vacuum", "reindex", "kill", "shutdown", "flush", "purge"),
)
# Whole statements. MySQL's `status` is the client's, and prints facts about the connection.
_TRANSACTION = ("start transaction read only", "commit", "rollback")
_HARMLESS: dict[DialectName, tuple[str, ...]] = {
    "postgres": (*_TRANSACTION, "begin read only", "begin transaction read only"),
    "mysql": (*_TRANSACTION, "status"),
    "sqlite": (),
}


def check(text: str, name: DialectName) -> None:
    """Raises Objection unless every statement in the text only reads."""
    dialect = load(name)
    for statement in tokens.statements(text, name):
        _check_statement(statement, dialect)
        _check_credentials(statement, dialect)


def _check_statement(statement: Statement, dialect: Dialect) -> None:
    verb = statement[0].keyword
    if verb in _QUERIES:
        from rosh.judge.programs.sql import queries

        queries.check(statement, dialect)
    elif verb in _DESCRIBING and statement[1:]:
        _check_explained(statement[1:], dialect)
    elif verb == "show" and dialect.name != "sqlite":
        _check_show(statement, dialect)
    elif verb == "pragma" and dialect.name == "sqlite":
        _check_pragma(statement[1:], dialect)
    elif _is_about_the_session(statement, dialect):
        pass
    elif verb == "set" and dialect.name == "postgres":
        _check_time_limit(statement)
    elif verb == "copy" and dialect.name == "postgres":
        raise Objection("has COPY, which can write or run a program", "psql --csv prints CSV")
    elif verb in _CHANGES:
        raise Objection(f"has {verb.upper()}, which changes the database", risk="unsafe")
    else:
        raise Objection(f"has {statement[0].text}, which does not start a known reading statement")


def _is_about_the_session(statement: Statement, dialect: Dialect) -> bool:
    if dialect.name == "mysql" and statement[0].keyword == "use":
        return _is_one_name(statement[1:])
    return " ".join(token.keyword or "?" for token in statement) in _HARMLESS[dialect.name]


def _check_time_limit(statement: Statement) -> None:
    """Without LOCAL, a pooler could hand the setting on to the connection's next user."""
    match [token.keyword or token.kind for token in statement]:
        case [_, "local", "statement_timeout" | "lock_timeout", "=" | "to", "string" | "number"]:
            return
    hint = "SET LOCAL statement_timeout = '5s' limits the queries after it in the same -c"
    raise Objection("has a SET that rosh does not know to be harmless", hint)


def _check_explained(rest: Statement, dialect: Dialect) -> None:
    """EXPLAIN ANALYZE runs its statement, and even planning one can call its functions."""
    if dialect.name == "mysql" and _is_one_name(rest):
        return
    if dialect.name == "postgres" and rest[0].keyword == "(":
        options = next((n for n, token in enumerate(rest) if token.keyword == ")"), 0)
        plain = all(token.kind == "word" or token.keyword == "," for token in rest[1:options])
        if options and plain and rest[1].keyword not in _QUERIES:
            rest = rest[options + 1 :]
    while rest and rest[0].keyword in dialect.explain_options:
        rest = rest[1:]
    if not rest or rest[0].keyword in _DESCRIBING:
        raise Objection("explains no query")
    _check_statement(rest, dialect)


def _is_one_name(rest: Statement) -> bool:
    """`orders` or `shop.orders`."""
    qualified = len(rest) == 3 and rest[1].keyword == "."
    return (len(rest) == 1 or qualified) and all(token.name for token in rest[::2])


def _check_show(statement: Statement, dialect: Dialect) -> None:
    """No SHOW changes anything, but MySQL's can have a condition, with calls and queries in it."""
    words = [token.keyword for token in statement]
    if words[1:2] == ["grants"] or words[1:3] == ["create", "user"] or "server" in words[2:3]:
        raise credential(" ".join(words[:3]).upper())
    condition = words[words.index("where") :] if "where" in words else []
    if {"select", "next", "into"}.intersection(words) or "table" in condition:
        raise Objection("has a query inside SHOW", "select from information_schema instead")
    dialect.check_calls(statement)


def _check_pragma(rest: Statement, dialect: Dialect) -> None:
    if len(rest) > 2 and rest[1].keyword == ".":
        rest = rest[2:]
    name = rest[0].name if rest else ""
    if name not in dialect.pragmas and (rest[1:] or name not in dialect.settings):
        raise Objection(f"has PRAGMA {name} in a form that is not known to only read")


def _check_credentials(statement: Statement, dialect: Dialect) -> None:
    for token in statement:
        if token.name in dialect.secret_names:
            raise credential(token.name)
