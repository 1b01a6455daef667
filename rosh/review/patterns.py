"""Decides whether a line is plain enough for an `always` pattern to cover it.

An approved line runs unconfined, all of it. So a pattern counts only for a line whose every word
is literal, and whose other commands are harmless without a sandbox.
"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from rosh.core.decide import Decision
from rosh.judge.bash.expansion import Argument
from rosh.judge.command.options import Parsed
from rosh.judge.judgement import Judgement, Step
from rosh.judge.reasons import Reason
from rosh.review.explanation import (
    UNKNOWN,
    UNSAFE,
    protected_words,
    reasons_by_step,
    step_label,
    unconfined_doubts,
)
from rosh.syntax import nodes, parse
from rosh.syntax.second import disagreement

_HARMLESS_REDIRECTS = {(">&", "1"), (">&", "2")} | {(o, "/dev/null") for o in ("<", ">", "&>")}
# Any other builtin could change what the line's later commands do.
_HARMLESS_BUILTINS = ("cd", "echo", "pwd", "true", "false")


class Command(NamedTuple):
    """A command that needs approval."""

    words: tuple[str, ...]
    prefix: tuple[str, ...]  # the first words, which make its pattern
    causes: tuple[str, ...]  # its reasons and options; a pattern covers no others


def plain_commands(decision: Decision) -> tuple[Command, ...]:
    """The commands that patterns would have to cover, or none if no pattern may cover the line."""
    text, judgement = decision.text, decision.judgement
    if judgement.verdict != "ask" or not judgement.steps or not _rest_is_harmless(judgement):
        return ()
    if any(protected_words(step, decision) for step in judgement.steps):
        return ()
    script = parse(text)
    leaves = [leaf for line in script.lines for leaf in _leaves(line)]
    *owned, loose = reasons_by_step(judgement.steps, judgement.reasons)
    # A wrapper's inner command is a step beyond those of the tree.
    if loose or len(judgement.steps) != len(leaves) or not all(map(_is_literal, leaves)):
        return ()
    commands = []
    for step, reasons in zip(judgement.steps, owned, strict=True):
        if step.entry and step.entry.builtin:
            if reasons or step.entry.name not in _HARMLESS_BUILTINS:
                return ()
        elif _is_relative(step.words[0]) or (reasons and not _is_understood(step, reasons)):
            return ()
        elif reasons:
            causes = {reason.message for reason in reasons} | _options(step)
            commands.append(Command(step.words, step.words[: step.named], tuple(sorted(causes))))
    return () if disagreement(text, script) else tuple(dict.fromkeys(commands))


def _options(step: Step) -> set[str]:
    """The command's options, which a later command must stay within to be covered.

    An option's value can name a program, as in `git rebase -x ls`. So the value counts too, unless
    the catalogue describes the option and has nothing against it, as with `git commit -m`.
    """
    options = {word for word in step.words if word.startswith(("-", "+"))}
    if step.entry is None:
        return options
    words = step.words[step.named :]
    # An argument's `start` is its index here, so that it leads back to the word after it.
    arguments = [Argument(word, index, index) for index, word in enumerate(words)]
    parsed = Parsed(step.entry, arguments)
    for flag in parsed.unlisted:
        if "=" not in flag.text:
            options.add(shlex.join(words[flag.start : flag.start + 2]))
    for flag, spec, values in parsed.given:
        if spec.refuse or spec.confined:
            options.add(shlex.join([flag.text, *(value.text for value in values)]))
    return options


def _rest_is_harmless(judgement: Judgement) -> bool:
    """Whether the line's allowed commands stay harmless when an approval runs them unconfined.

    They then lack the sandbox and the settings of a permit. Git, for one, depends on those
    settings.
    """
    entries = [step.entry for step in judgement.steps if step.verdict == "allow" and step.entry]
    needy = any(entry.opens or entry.environment for entry in entries)
    runs_git = any(entry.name.split()[0] == "git" for entry in entries)
    needs = judgement.needs
    if needy or runs_git or needs.secrets or needs.insertions:
        return False
    return not judgement.waived and not unconfined_doubts(judgement)


def _is_understood(step: Step, reasons: list[Reason]) -> bool:
    """Whether the words that name a command settle what it does, as `git push` does.

    They do if the catalogue gives the command a risk. They do not for `make`, `psql` or an unknown
    program, where any later word may decide. Nor do they for an unsafe program that is refused as a
    whole: one pattern would cover both `docker ps` and `docker rm`.
    """
    if step.entry is None:
        return False
    label = step_label(step, reasons)
    refused_whole = step.named == 1 and any(reason.code == "entry" for reason in reasons)
    return label != UNKNOWN and not (label == UNSAFE and refused_whole)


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
