"""Writes a list of SQL functions under policies/sql/ from a server's own catalogue.

    functions.py postgres psql -h FOLDER -U postgres
    functions.py mysql mariadb -S SOCKET
    functions.py sqlite sqlite3 :memory:

Use a new, throwaway server: this installs every extension that PostgreSQL has. Read the difference
before you commit it.
"""

import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "policies/sql"

# Marked as stable, yet they read a table that a string names, or take a transaction's number.
POSTGRES_EXCEPTIONS = re.compile(
    r"\w+_to_xml\w*|txid_current|pg_current_xact_id|pg_config|pg_stat_get_wal_receiver"
    r"|\w+_validator"
)
POSTGRES = """
select proname, bool_and(
         provolatile <> 'v' and pronamespace = 'pg_catalog'::regnamespace and proacl is null)
from pg_proc
where not 'internal'::regtype = any(proargtypes) and not 'cstring'::regtype = any(proargtypes)
  and prorettype not in ('trigger'::regtype, 'cstring'::regtype)
  and (pronamespace = 'pg_catalog'::regnamespace or provolatile <> 'i')
  and coalesce(obj_description(oid, 'pg_proc'), '') !~
      '^(implementation of|I/O|aggregate .* function|less-equal-greater|hash$)'
group by proname
"""
# MariaDB does not say which functions have an effect. These lock, wait, read a file or set a value.
MYSQL_EXCEPTIONS = re.compile(
    r"\w*_lock|release_all_locks|sleep|benchmark|load_file|\w+_wait|wsrep_\w+|nextval|setval"
    r"|last_insert_id|uuid_short|des_\w+|binlog_gtid_pos"
)
# SQLite marks a function as innocuous if it has no effect and reads nothing but its arguments.
SQLITE = """
select name, min(flags & 0x200000 > 0 or builtin and flags & 0x80000 = 0)
from pragma_function_list group by name
"""


def ask(client: list[str], *arguments: str) -> list[list[str]]:
    answer = subprocess.check_output([*client, *arguments], text=True)
    return [row.split("|") for row in answer.splitlines()]


def postgres(client: list[str]) -> tuple[str, dict[str, set[str]]]:
    client = [*client, "-XAtq", "-c"]
    for [extension] in ask(client, "select name from pg_available_extensions"):
        ask(client, f'create extension if not exists "{extension}" cascade')
    rows = ask(client, POSTGRES)
    harmless = {name for name, stable in rows if stable == "t"}
    harmless = {name for name in harmless if not POSTGRES_EXCEPTIONS.fullmatch(name)}
    others = {name for name, _ in rows} - harmless
    version = ask(client, "show server_version")[0][0].split()[0]
    return f"PostgreSQL {version}", {"functions": harmless, "other_functions": others}


def mysql(client: list[str]) -> tuple[str, dict[str, set[str]]]:
    client = [*client, "-N", "-e"]
    rows = ask(client, "select lower(function) from information_schema.sql_functions")
    harmless = {name for [name] in rows if not MYSQL_EXCEPTIONS.fullmatch(name)}
    version = ask(client, "select version()")[0][0].partition("-")[0]
    others = {name for [name] in rows} - harmless
    return f"MariaDB {version}", {"functions": harmless, "other_functions": others}


def sqlite(client: list[str]) -> tuple[str, dict[str, set[str]]]:
    harmless = {name for name, innocuous in ask(client, SQLITE) if innocuous == "1"}
    return f"SQLite {ask(client, 'select sqlite_version()')[0][0]}", {"functions": harmless}


def wrapped(names: Iterable[str]) -> str:
    return textwrap.fill(" ".join(sorted(name for name in names if name.isidentifier())), 100)


def main(dialect: str, *client: str) -> None:
    source, lists = {"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[dialect](list(client))
    rows = [f"# Written by scripts/databases/functions.py from {source}. Do not edit."]
    rows += [f'\n{key} = """\n{wrapped(names)}\n"""' for key, names in lists.items()]
    (FOLDER / f"{dialect}-functions.toml").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
