"""Decides whether a line is plain enough for an `always` pattern to cover it.

An approved line runs unconfined, all of it. So a pattern counts only for a line whose every word
is literal, and whose other commands are harmless without a sandbox.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rosh.judge.verdict import Step, Verdict
from rosh.review.explanation import UNKNOWN, reasons_by_step, step_label
from rosh.review.exposure import Exposure
from rosh.syntax import nodes, parse
from rosh.syntax.second import disagreement

_HARMLESS_REDIRECTS = {(">&", "1"), (">&", "2")} | {(o, "/dev/null") for o in ("<", ">", "&>")}
_HARMLESS_BUILTINS = ("cd", "echo", "pwd", "true", "false")  # the others can change later commands


class Command(NamedTuple):
    """A command that needs approval."""

    words: tuple[str, ...]
    prefix: tuple[str, ...]  # the first words, which make its pattern
    causes: tuple[str, ...]  # its reasons and options; a pattern covers no others


def plain_commands(text: str, verdict: Verdict, exposure: Exposure) -> tuple[Command, ...]:
    """The commands that patterns would have to cover, or none if no pattern may cover the line."""
    if verdict.verdict != "ask" or exposure.protected or not _needs_nothing(exposure.rest, text):
        return ()
    script = parse(text)
    leaves = [leaf for line in script.lines for leaf in _leaves(line)]
    *owned, loose = reasons_by_step(verdict.steps, verdict.reasons)
    # A wrapper's inner command is a step beyond those of the tree.
    if loose or len(verdict.steps) != len(leaves) or not all(map(_is_literal, leaves)):
        return ()
    commands = []
    for step, reasons in zip(verdict.steps, owned, strict=True):
        if step.entry and step.entry.builtin:
            if reasons or step.entry.name not in _HARMLESS_BUILTINS:
                return ()
        elif _is_relative(step.words[0]):
            return ()
        elif reasons:
            # An option can change what a command is, or name a program: `git push --exec=x`.
            causes = {r.message for r in reasons} | {
                w for w in step.words if w.startswith(("-", "+"))
            }
            prefix = _prefix(step, step_label(step, reasons))
            commands.append(Command(step.words, prefix, tuple(sorted(causes))))
    return () if disagreement(text, script) else tuple(dict.fromkeys(commands))


def _needs_nothing(rest: Verdict, text: str) -> bool:
    """Whether the other commands are harmless without what a permit would add: for git, much."""
    needs = rest.needs
    if rest.basis != "proved" or needs is None or len(needs.text) != len(text):
        return False
    return not (needs.opens or needs.environment or needs.repositories or needs.secrets)


def _leaves(command: nodes.Command) -> Iterator[nodes.Command]:
    if isinstance(command, nodes.Sequence | nodes.Chain | nodes.Pipeline):
        for inner in command.commands:
            yield from _leaves(inner)
    else:
        yield command


def _is_literal(command: nodes.Command) -> bool:
    if not isinstance(command, nodes.Simple) or command.assignments or not command.words:
        return False
    redirects = {(redirect.operator, _literal(redirect.target)) for redirect in command.redirects}
    return redirects <= _HARMLESS_REDIRECTS and None not in map(_literal, command.words)


def _literal(word: nodes.Word | nodes.Assignment) -> str | None:
    if isinstance(word, nodes.Assignment):
        return None
    texts = [part.value for part in word.parts if isinstance(part, nodes.Text)]
    return "".join(texts) if len(texts) == len(word.parts) else None


def _is_relative(program: str) -> bool:
    """`./build.sh` is another program in every folder."""
    return "/" in program and not program.startswith("/")


def _prefix(step: Step, label: str) -> tuple[str, ...]:
    """`git push` for what the catalogue can rate; `make test` or `python3 -c CODE` for the rest."""
    words = step.words
    names = step.entry.name.split() if step.entry else words[:1]
    end = len(words) if names[-1] not in words else words.index(names[-1]) + 1
    if label == UNKNOWN:
        operands = (n for n in range(end, len(words)) if not words[n].startswith("-"))
        end = next(operands, len(words) - 1) + 1
    return words[:end]
