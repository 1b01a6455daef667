"""redis-cli's server, and the settings that it asks for. Its entry has its commands."""

from __future__ import annotations

import re

from rosh.base.patterns import matches
from rosh.base.text import quoted
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs.databases.common import check_orders, connect
from rosh.judge.programs.objection import Objection, credential

_URI = re.compile(r"rediss?://(?:[^@/]*@)?(?P<host>[^@/:%]+)(?::[\d\0]+)?(?:/[\d\0]*)?")
_SECRET_SETTINGS = (
    *("requirepass", "masterauth", "primaryauth"),
    *("tls-key-file-pass", "tls-client-key-file-pass"),
)


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    inquiry, parsed = invocation.inquiry, levels[0]
    hosts = parsed.values_of("-h")
    for word in parsed.values_of("-u"):
        if found := _URI.fullmatch(word.text):
            hosts.append(word._replace(text=found["host"]))
        elif UNKNOWN not in word.text:
            inquiry.ask("url", f"{quoted(word.text)} is not a plain redis address", word)
    if not parsed.has("-h", "-u", "-s", "-v"):
        hosts.append(invocation.words[0]._replace(text="127.0.0.1"))
    for host in hosts:
        connect(invocation, parsed.entry, host)
    if levels[-1].entry.name.endswith(" config get"):
        check_orders(invocation, parsed.entry, levels[-1].operands, _read_setting)


def _read_setting(pattern: str) -> None:
    if "[" in pattern or "\\" in pattern:
        raise Objection("has a pattern that rosh does not read", "use only * and ?")
    for name in _SECRET_SETTINGS:
        if matches(pattern.lower(), name):
            raise credential(name)
