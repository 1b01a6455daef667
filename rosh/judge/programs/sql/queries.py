"""One query, read by sqlglot. Importing that is slow, so only a query leads here."""

import logging

import sqlglot
from sqlglot import exp

from rosh.base.text import quoted
from rosh.judge.programs.objection import Objection, credential
from rosh.judge.programs.sql.dialect import Dialect, unknown_function
from rosh.judge.programs.sql.tokens import Statement

# sqlglot would print a warning of its own beside the refusal.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_CHANGING = (exp.DML, exp.DDL, exp.Command, exp.NextValueFor)


def check(statement: Statement, dialect: Dialect) -> None:
    if any(token.keyword == "into" for token in statement):
        raise Objection("has INTO, which writes a table or a file", risk="unsafe")
    text, places = _plain_text(statement)
    try:
        tree = sqlglot.parse_one(text, read=dialect.name)
    except Exception as error:  # for odd texts it raises more than its own errors
        raise Objection(f"cannot be read{_near(error)}", "a plainer query may pass") from None
    if tree.find(*_CHANGING) or not isinstance(tree, (exp.Query, exp.Values)):
        raise Objection("has a part that changes the database", risk="unsafe")
    if tree.find(exp.Lock):
        raise Objection("locks rows, which holds up those who write them")
    # `t(a, b)` names columns, after a table or in a WITH.
    names = [alias.this for alias in tree.find_all(exp.TableAlias) if alias.this and alias.columns]
    dialect.check_calls(statement, {places.get(name.meta.get("start", -1), -1) for name in names})
    _check_fields(tree, dialect)
    for table in tree.find_all(exp.Table):
        # A bare `user` could be mysql.user, since the line may not show the default schema.
        if table.name.casefold() in dialect.secret_tables and table.db.casefold() in ("", "mysql"):
            raise credential(f"mysql.{table.name}")


def _plain_text(statement: Statement) -> tuple[str, dict[int, int]]:
    """The text without comments or what is in its strings, and the token at each offset."""
    text, places = "", {}
    for place, token in enumerate(statement):
        text += " " if token.spaced else ""
        places[len(text)] = place
        if token.kind == "string":
            text += "'1'"
        elif token.keyword == "table" and not text.rstrip().lower().endswith((".", " as")):
            text += "select * from"  # the same, and sqlglot knows only this spelling
        else:
            text += token.text
    return text, places


def _near(error: Exception) -> str:
    if isinstance(error, sqlglot.ParseError) and error.errors:
        return f" near {quoted(str(error.errors[0]['highlight']))}"
    return ""


def _check_fields(tree: exp.Expr, dialect: Dialect) -> None:
    """To PostgreSQL, `(pid).pg_cancel_backend` is a call, and so is `s.nextval` to MariaDB."""
    fields = [column.name for column in tree.find_all(exp.Column) if column.table]
    fields += [dot.name for dot in tree.find_all(exp.Dot)]
    for name in map(str.casefold, fields):
        if dialect.may_act(name):
            raise unknown_function(name)
