"""A question as the person sees it. The waiting shell makes it, since it holds the policy."""

from shlex import quote
from typing import Any, NamedTuple

from rosh.audit.masking import mask
from rosh.base.terms import Risk
from rosh.core.decide import Decision
from rosh.review.explanation import LABELS, Part, explain, worst
from rosh.review.patterns import Command, plain_commands


class Request(NamedTuple):
    text: str
    masked: str  # all that a model is sent
    folder: str
    values: tuple[str, ...]  # `$1='x'`: what the line can expand that its text does not show
    parts: tuple[Part, ...]
    commands: tuple[Command, ...]  # those that need approval, if a pattern may cover the line
    account: str | None = None  # whose line it is, if not the person's own; the console sets this

    @property
    def label(self) -> Risk:
        return worst(part.label for part in self.parts)

    @classmethod
    def make(cls, decision: Decision) -> "Request":
        text, context = decision.text, decision.context
        return cls(
            text,
            mask(text, context.policy.variables.secret, context.inherited),
            context.folder,
            _values(decision),
            explain(decision),
            plain_commands(decision),
        )

    @classmethod
    def decode(cls, data: Any) -> "Request":
        """Raises ValueError, LookupError or TypeError for anything but a request."""
        text, masked, folder = _texts([data["text"], data["masked"], data["folder"]])
        parts = tuple(map(_part, data["parts"]))
        commands = tuple(Command(*map(_texts, command)) for command in data["commands"])
        return cls(text, masked, folder, _texts(data["values"]), parts, commands)


def _part(fields: list[object]) -> Part:
    name, en, zh, label = _texts(fields)
    if label not in LABELS:
        raise ValueError("not a label")
    return Part(name, en, zh, label)


def _texts(items: list[object]) -> tuple[str, ...]:
    texts = tuple(item for item in items if isinstance(item, str))
    if len(texts) != len(items):
        raise TypeError("not text")
    return texts


def _values(decision: Decision) -> tuple[str, ...]:
    """The shell's arguments, and the variables of earlier lines that this one names or inherits."""
    call, text = decision.context.call, decision.text
    values = [f"${number}={quote(word)}" for number, word in enumerate(call.arguments)]
    if not any(sign in text for sign in ("$0", "${", "ARGV0")):  # every shell has a $0
        del values[:1]
    if call.state:
        for name, value in call.state.variables.items():
            if name in text or (name in call.state.exported and name not in ("PWD", "OLDPWD")):
                values.append(f"{name}={quote(value)}")
        for name, items in call.state.arrays.items():
            if name in text:
                values.append(f"{name}=({' '.join(map(quote, items))})")
    return tuple(values)
