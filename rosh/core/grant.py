"""Making a permit from a decision: for an allowed line, an approved one, or a trial."""

from __future__ import annotations

import os

from rosh.base.paths import expand_home, inside
from rosh.core import secrets
from rosh.core.context import draft_of
from rosh.core.decide import Decision
from rosh.judge.context import Context
from rosh.run.permit import Limits, Permit, Restrictions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rosh.draft.store import Draft

# How the names start of the variables that can make bash run code which the line does not show.
_STEER_BASH = ("BASH", "SHELLOPTS", "PS4")


def approved(decision: Decision) -> Permit:
    """The permit of a line that a person approved: unconfined, with the caller's credentials.

    The line must do what the person was shown. So it keeps the PATH by which it was explained, and
    gets none of the variables that make bash run other code, such as BASH_ENV.
    """
    if decision.judgement.verdict != "ask":
        raise ValueError("only an `ask` can be approved")
    context = decision.context
    kept = {
        name: value for name, value in context.inherited.items() if not name.startswith(_STEER_BASH)
    }
    # A line may count on its TMPDIR, and "$TMPDIR/log" must not come to mean /log.
    environment = {"TMPDIR": "/tmp", **kept, **context.environment}
    if decision.judgement.needs.project_path:
        environment["PATH"] = context.inherited["PATH"]
    return Permit(decision.text, context.folder, environment, None, None, context.call)


def allowed(decision: Decision) -> Permit:
    """The permit of an allowed line, with the sandbox and the settings that the line needs."""
    if decision.judgement.verdict != "allow":
        raise ValueError("only a decision that allows a line can become a permit")
    context, needs, text = decision.context, decision.judgement.needs, decision.text
    if needs.insertions:
        from rosh.core.rewrite import with_options

        text = with_options(text, needs.insertions)
    environment = {**context.environment, **_set_by_entries(decision)}
    limits = Limits(context.policy.limits, context.policy.project_limits)
    if needs.project_path or "overlay" in needs.openings:
        environment["PATH"] = context.trusted.get("PATH") or environment["PATH"]
    if needs.unconfined:
        permit = Permit(text, context.folder, environment, None, call=context.call, limits=limits)
        return _equipped(permit, decision)

    confined = context.no_sandbox is None
    hiding = secrets.choose(decision) if confined else secrets.Hiding()
    index = None
    for folder in needs.repositories.values():
        from rosh.git import repository

        if found := repository.find(folder):
            environment.update(repository.quieting(found, environment))
            index = None if confined else os.path.join(found.git_dir, "index")
    restrictions = Restrictions(
        hiding.hidden, frozenset(needs.openings), supervision=hiding.supervision
    )
    if "overlay" in needs.openings:
        caches = _caches(context, environment)
        restrictions = restrictions._replace(caches=caches, draft=draft_of(context))
    if needs.no_overlay:
        environment |= context.policy.without_overlay
        openings = restrictions.openings - {"overlay"}
        restrictions = restrictions._replace(openings=openings, no_overlay=needs.no_overlay)
    if needs.git_settings and not _can_write_its_repository(decision):
        from rosh.git import config

        environment |= config.as_variables(needs.git_settings.items(), environment)
    permit = Permit(
        text=text,
        folder=context.folder,
        environment=environment,
        restrictions=restrictions if confined else None,
        workspace=context.workspace,
        call=context.call,
        git_index=index,
        limits=limits,
    )
    return _equipped(permit, decision, hiding.guards)


def trial(decision: Decision, draft: Draft, seconds: float) -> Permit:
    """A permit to try an `ask` in a draft that is thrown away, with no network and no secret."""
    if not decision.approvable:
        raise ValueError("only a line that a person can approve can be tried")
    context, hiding = decision.context, secrets.for_any_code(decision)
    environment = dict(context.environment)
    environment["PATH"] = context.trusted.get("PATH") or environment["PATH"]
    ceilings = dict(context.policy.project_limits)
    ceilings["seconds"] = min(seconds, ceilings.get("seconds", seconds))
    caches = _caches(context, environment)
    return Permit(
        text=decision.text,
        folder=context.folder,
        environment=environment,
        restrictions=Restrictions(
            hiding.hidden, frozenset({"overlay"}), caches, hiding.supervision, draft
        ),
        workspace=context.workspace,
        call=context.call,
        limits=Limits(context.policy.limits, ceilings),
    )


def _set_by_entries(decision: Decision) -> dict[str, str]:
    """The variables that the catalogue sets for the line's programs.

    Some of them move a tool's cache to the scratch folder. In an overlay the tool can use its real
    cache, which is already filled, so those are left out.
    """
    needs = decision.judgement.needs
    real = decision.context.policy.caches if needs.overlaid else ()
    return {
        name: value
        for name, value in needs.environment.items()
        if not (f"${name}" in real and value.startswith("$TMPDIR/"))
    }


def _can_write_its_repository(decision: Decision) -> bool:
    """Whether the line's repository is in an overlay, so that Git LFS can use its real store.

    With a scratch store, `git checkout` finds no large file, and a draft loses those that
    `git stash` stores.
    """
    needs, workspace = decision.judgement.needs, decision.context.workspace
    if not needs.overlaid or not workspace:
        return False
    folders = needs.repositories.values()
    return not folders or any(inside(folder, workspace) for folder in folders)


def _equipped(permit: Permit, decision: Decision, more_guards: tuple[str, ...] = ()) -> Permit:
    """The permit with the scratch files and the guards that the line's programs need."""
    needs = decision.judgement.needs
    permit = permit._replace(files=needs.files)
    if programs := {*needs.guards, *more_guards}:
        from rosh.core.guarding import guarded

        return guarded(permit, decision, sorted(programs))
    return permit


def _caches(context: Context, environment: Mapping[str, str]) -> tuple[str, ...]:
    """The folders that an overlay covers beside the workspace: git's, and the tools' caches.

    The policy gives each cache as a path, or as a `$NAME` whose value is the path.
    """
    from rosh.git import repository

    paths = list(repository.own_folders(context.workspace)) if context.workspace else []
    for cache in context.policy.caches:
        if cache.startswith("$") and "/" not in cache:
            paths += environment.get(cache[1:], "").split(":")  # GOPATH is a list
        else:
            paths.append(expand_home(cache, environment.get("HOME")))
    return tuple(path for path in paths if path.startswith("/"))
