"""`gh api graphql`. Every request is a POST, so its document must hold nothing but queries."""

from __future__ import annotations

import re

from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs.objection import Objection

# gh fills these in after -F, and a branch's name can hold quotes and braces.
_PLACEHOLDER = re.compile(r"[:{](owner|repo|branch)\b")


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    parsed = levels[-1]
    for option in ("-f", "-F"):
        for word in parsed.values_of(option):
            key, _, document = word.text.partition("=")
            if UNKNOWN in word.text or not re.match(r"=?query\b", word.text):
                continue
            try:
                if key != "query" or (option == "-F" and _PLACEHOLDER.search(document)):
                    raise Objection("is not given as plain text", "write -f query='...'")
                _read(document)
            except Objection as objection:
                objection.report(invocation.inquiry, parsed.entry, "the GraphQL document", word)


def _read(document: str) -> None:
    from graphql import GraphQLError, OperationType, parse
    from graphql.language import FragmentDefinitionNode, OperationDefinitionNode

    if '"""' in document or "\r" in document.replace("\r\n", ""):
        raise Objection("has a block string or a line break that parsers end in different places")
    try:
        definitions = parse(document).definitions
    except GraphQLError as error:
        raise Objection(f"cannot be read: {error.message}") from None
    for part in definitions:
        query = isinstance(part, OperationDefinitionNode) and part.operation == OperationType.QUERY
        if not query and not isinstance(part, FragmentDefinitionNode):
            raise Objection("holds more than queries, and so can change things", risk="unsafe")
