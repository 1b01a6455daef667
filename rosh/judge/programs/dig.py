"""dig's operands, in any order: a server after `@`, settings after `+`, types and names."""

from __future__ import annotations

import re

from rosh.base.text import quoted
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import destinations
from rosh.judge.reasons import cite

_TYPE_OR_CLASS = re.compile(
    r"a|aaaa|any|axfr|caa|cname|dname|dnskey|ds|hinfo|https|loc|mx|naptr|ns|nsec3?|ptr|rrsig|soa"
    r"|spf|srv|sshfp|svcb|tlsa|txt|type\d+|in|ch|chaos|hs",
    re.IGNORECASE,
)
# Left out are those that ask servers which an answer names (+trace, +nssearch), that send another
# kind of message (+opcode, +https), and that name a file or a further domain.
_SETTING = re.compile(
    r"\+(?:no)?(?:short|all|answer|ans|authority|auth|additional|question|comments|rrcomments|stats"
    r"|cmd|class|ttlid|ttl|ttlunits|multiline|multi|identify|yaml|tcp|vc|tls|recurse|rec|dnssec"
    r"|cdflag|cd|aaonly|adflag|search|showsearch|nsid|cookie|edns|fail|ignore|qr|crypto|split"
    r"|(?:time|timeout|tries|retry|ndots|bufsize|edns)=\d+|subnet=[0-9a-f.:/]+)"
)


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    entry = levels[0].entry
    for word in levels[0].operands:
        if word.text.startswith("@"):
            destinations.check(invocation, entry, [word._replace(text=word.text[1:])])
        elif word.text.startswith("+"):
            if UNKNOWN not in word.text and not _SETTING.fullmatch(word.text):
                message = f"the policy does not list {quoted(f'dig {word.text}')}"
                hint = "to follow a delegation, ask each server in turn: dig @SERVER NAME +norec"
                invocation.inquiry.ask("unknown-argument", message, word, hint, cite(entry))
        elif not _TYPE_OR_CLASS.fullmatch(word.text):
            destinations.check_domains(invocation, entry, [word])
