"""What approving a line exposes, beyond the reasons for which it asks.

A refusing verdict says nothing of the allowed commands that count on the sandbox, nor of the files
that a refused command names. Both matter once the whole line runs unconfined.
"""

import os
from collections.abc import Mapping
from typing import NamedTuple

from rosh.judge import Context, judge
from rosh.judge.disk import Disk
from rosh.judge.environment import cleaned, find_workspace
from rosh.judge.secrets import Secrets
from rosh.judge.verdict import Step, Verdict
from rosh.review import Question

_MOST_FOLDERS = 64


class Exposure(NamedTuple):
    rest: Verdict  # on the line with its refused commands blanked out, at the same offsets
    protected: frozenset[str]  # the words of refused commands that name a secret or closed path


def examine(question: Question, environment: Mapping[str, str]) -> Exposure:
    if question.verdict.verdict == "allow" or not question.verdict.steps:
        return Exposure(question.verdict, frozenset())
    disk, state = Disk(), question.call.state
    workspace = find_workspace(question.folder, environment.get("HOME"))
    context = Context(
        folder=question.folder,
        workspace=workspace,
        environment=cleaned(environment, question.policy, workspace),
        no_sandbox=None,
        no_overlay=lambda: None,
        arguments=question.call.arguments,
        variables=state.variables if state else {},
        arrays=state.arrays if state else (),
        stack=state.stack if state else (),
    )
    # The rules have had their say, and one of them may refuse the `:` that fills the blanks.
    catalogue = question.policy._replace(rules=(), project_rules=())
    rest = judge(_blanked(question.text, question.verdict), catalogue, context, disk)
    secrets = Secrets.of(question.policy, environment.get("HOME"), disk)
    return Exposure(rest, _protected(question, secrets, environment.get("HOME", "/")))


def is_redirect(step: Step) -> bool:
    return step.entry is None and len(step.words) == 2 and not step.words[0].strip("&<>|")


def _blanked(text: str, verdict: Verdict) -> str:
    characters, done = list(text), 0
    for step in sorted(verdict.steps, key=lambda step: (step.start, -step.end)):
        if step.verdict != "allow" and step.start >= done:
            filler = "" if is_redirect(step) else ":"
            characters[step.start : step.end] = filler.ljust(step.end - step.start)
            done = step.end
    return "".join(characters)


def _protected(question: Question, secrets: Secrets, home: str) -> frozenset[str]:
    found, folders = set(), [question.folder]
    for step in question.verdict.steps:
        if step.words[0] == "cd":  # which may fail, so the folders so far still count
            target = step.words[-1] if step.words[1:] else home
            folders = [*(os.path.join(folder, target) for folder in folders), *folders]
            del folders[_MOST_FOLDERS:]
        elif step.verdict != "allow":
            for word in step.words[1:]:
                names = filter(None, {word, word.partition("=")[2], word.partition("@")[2]})
                paths = {os.path.join(folder, name) for name in names for folder in folders}
                forms = (os.path.normpath, os.path.realpath)
                if any(secrets.rule(form(path)) for path in paths for form in forms):
                    found.add(word)
    return frozenset(found)
