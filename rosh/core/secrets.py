"""What to hide from an allowed line, and whether that takes a supervisor."""

from __future__ import annotations

import os

from rosh.base.paths import expand_home, inside, inside_any
from rosh.base.records import Record
from rosh.core.decide import Decision
from rosh.judge.files.secrets import Secrets
from rosh.judge.needs import Needs
from rosh.run import sandbox
from rosh.run.sandbox.confinement import Supervision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from rosh.git.repository import Repository


class Hiding(Record):
    hidden: frozenset[str] = frozenset()
    supervision: Supervision | None = None
    guards: tuple[str, ...] = ()  # for programs that the line's scripts may start


def choose(decision: Decision) -> Hiding:
    """Decide how the line's secrets are hidden.

    Landlock alone can hide only the paths that are known now, and hides them from every program of
    the line. Where that is not enough, a supervisor checks each file as it is opened.
    """
    context, needs, disk = decision.context, decision.judgement.needs, decision.disk
    secrets = Secrets.of(context.policy, context.home, disk)
    spared: set[str] = set()
    if decision.judgement.basis == "proved":
        spared = {disk.resolve(expand_home(path, context.home)) for path in needs.credentials}
    known = secrets.anchors().union(needs.secrets, needs.nearby)
    hidden = {path for path in known if not inside_any(path, spared)}
    repositories = list(_repositories(decision))
    tracked: set[str] = set()
    if repositories:
        from rosh.git import repository

        tracked = tracked.union(*(repository.tracked(found, hidden) for found in repositories))

    # Landlock cannot let git read a file that it keeps from another program of the line.
    shared = bool(tracked) and needs.exposed
    wanted = needs.unseen or shared or "processes" in needs.openings or _outlasts(needs, hidden)
    if (wanted or not sandbox.system().can_hide(hidden)) and not context.no_supervisor():
        from rosh.git import credentials

        for found in repositories:
            tracked.update(secrets.among(repository.files(found)))
        git = frozenset(_gits(context.environment["PATH"]))
        # The supervisor recognises git's settings itself. Were they listed as hidden, an overlay
        # would mask them from git too.
        hidden = {path for path in hidden if not credentials.held_by(path)}
        sends = any(step.entry and step.entry.sends for step in decision.judgement.steps)
        supervision = Supervision(
            context.policy.name,
            secrets.patterns(),
            frozenset(spared),
            git,
            frozenset(tracked),
            sends,
        )
        return Hiding(frozenset(hidden), supervision, _guards(decision, repositories, tracked))
    unreadable = hidden if needs.exposed else hidden - tracked
    return Hiding(frozenset(unreadable), None, _guards(decision, repositories, tracked))


def for_any_code(decision: Decision) -> Hiding:
    """What to hide from a refused line, which the judge may not have followed to its end."""
    context, needs = decision.context, Needs()
    needs.openings.add("overlay")
    needs.mark_unseen()
    needs.mark_exposed()
    if context.workspace and context.no_supervisor():
        secrets = Secrets.of(context.policy, context.home, decision.disk)
        needs.nearby.update(secrets.search(context.workspace, follow=False).secrets)
    return choose(decision._replace(judgement=decision.judgement._replace(needs=needs)))


def _guards(
    decision: Decision, repositories: list[Repository], tracked: set[str]
) -> tuple[str, ...]:
    """A Makefile's `git diff` or `git remote -v` would print the secrets that git may read.

    A guard slows each git command, so scripts get one only where git has a secret to print.
    """
    if not repositories or not _runs_scripts(decision):
        return ()
    from rosh.git import credentials

    settings = [f"{found.common_dir}/config" for found in repositories]
    settings.append(expand_home("~/.gitconfig", decision.context.home))
    return ("git",) if tracked or any(map(credentials.held_by, settings)) else ()


def _runs_scripts(decision: Decision) -> bool:
    judgement = decision.judgement
    undescribed = any(step.kind == "command" and not step.entry for step in judgement.steps)
    return undescribed or "overlay" in judgement.needs.openings


def _outlasts(needs: Needs, hidden: set[str]) -> bool:
    """Whether the line may still be opening files when what was found beforehand is out of date.

    A new secret can turn up in a tree or a glob. And Landlock hides a path by granting the others
    in each folder above it, which leaves out a file that is made there later, as a rotated log is.
    """
    if not needs.waits or not needs.opened:
        return False
    return needs.gathers or any(inside(path, folder) for folder in needs.opened for path in hidden)


def _repositories(decision: Decision) -> Iterator[Repository]:
    """The repositories that the line names, and the workspace's if a script may start git."""
    context, judgement = decision.context, decision.judgement
    folders = set(judgement.needs.repositories.values())
    if judgement.needs.unseen and context.workspace:
        commands = [step for step in judgement.steps if step.kind == "command"]
        unknown = any(
            not step.entry or step.entry.confined or step.words[0] == "git" for step in commands
        )
        if unknown or "overlay" in judgement.needs.openings:
            folders.add(decision.disk.resolve(context.workspace))
    if folders:
        from rosh.git import repository

        yield from set(filter(None, map(repository.find, folders)))


def _gits(path: str) -> Iterator[str]:
    """Each git on the trusted PATH, and the copies that it starts for its own work."""
    for folder in path.split(":"):
        if os.path.isfile(f"{folder}/git"):
            yield (real := os.path.realpath(f"{folder}/git"))
            prefix = os.path.dirname(os.path.dirname(real))
            for place in ("lib", "libexec"):
                yield os.path.realpath(f"{prefix}/{place}/git-core/git")
