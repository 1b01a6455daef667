"""mysql and mariadb. Their own commands, such as `system`, are not SQL, and so are refused."""

from __future__ import annotations

from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import sql
from rosh.judge.programs.databases.common import check_orders, connect


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    parsed = levels[0]
    for host in parsed.values_of("-h"):
        # To this client `localhost` means the server's socket, which its address would not.
        pin = "MYSQL_HOST={name}" if host.text == "localhost" else ""
        connect(invocation, parsed.entry, host, pin)
    if orders := parsed.values_of("-e"):
        # MariaDB's client joins them, and MySQL's takes the last.
        joined = orders[0]._replace(text=" ".join(word.text for word in orders))
        texts = [*orders, joined] if orders[1:] else orders
        check_orders(invocation, parsed.entry, texts, lambda text: sql.check(text, "mysql"))
