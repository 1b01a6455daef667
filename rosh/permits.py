"""The only makers of a permit: an allowing verdict, and a person's approval."""

import os

from rosh.hints import Mapping
from rosh.judge import Context
from rosh.judge.disk import Disk, inside
from rosh.judge.secrets import Secrets
from rosh.judge.variables import is_name
from rosh.judge.verdict import Needs, Verdict
from rosh.policy.model import Policy
from rosh.policy.patterns import matches_any
from rosh.policy.rules import expand_home
from rosh.run.permit import Permit, State

# Outside a workspace, `cat $file` must not wait for a search of the whole machine.
SEARCH_LIMIT = 50_000


def approved(text: str, context: Context, inherited: Mapping[str, str]) -> Permit:
    """An approved line runs unconfined, with the caller's credentials, as it was shown.

    Its names still resolve as they did when it was explained, and bash runs nothing beside it.
    """
    unseen = ("BASH", "SHELLOPTS", "PS4")
    kept = {name: value for name, value in inherited.items() if not name.startswith(unseen)}
    return Permit(text, kept | dict(context.environment), confined=False)


def allowed(verdict: Verdict, policy: Policy, context: Context, disk: Disk) -> Permit:
    needs = verdict.needs
    if verdict.verdict != "allow" or needs is None:
        raise ValueError("only an allowing verdict can become a permit")
    environment = {**context.environment, **needs.environment}
    if "unconfined" in needs.opens:
        return Permit(needs.text, environment, confined=False)

    confined = context.no_sandbox is None
    hidden = _hidden(needs, policy, context, disk) if confined else set()
    index = None
    for folder in needs.repositories:
        from rosh.judge import repository

        if found := repository.find(folder):
            environment.update(repository.quieting(found, environment))
            index = None if confined else os.path.join(found.git_dir, "index")
            if not needs.exposed:
                # `git diff` dies on a tracked file that it cannot read.
                hidden -= repository.tracked(found, hidden)
    layers: tuple[str, ...] = ()
    if "overlay" in needs.opens:
        environment["PATH"] = context.callers_path or environment["PATH"]
        layers = _layers(policy, environment)
    restrictions = frozenset(hidden), needs.opens, context.workspace, index, layers
    return Permit(needs.text, environment, confined, *restrictions)


def _layers(policy: Policy, environment: Mapping[str, str]) -> tuple[str, ...]:
    """The tools' caches. Each is written as a path, or as `$NAME` where a variable moves it."""
    paths = []
    for layer in policy.layers:
        if layer.startswith("$") and "/" not in layer:
            paths += environment.get(layer[1:], "").split(":")  # GOPATH is a list
        else:
            paths.append(expand_home(layer, environment.get("HOME")))
    return tuple(path for path in paths if path.startswith("/"))


def _hidden(needs: Needs, policy: Policy, context: Context, disk: Disk) -> set[str]:
    home = context.environment.get("HOME")
    secrets = Secrets.of(policy, home, disk)
    hidden = secrets.anchors().union(needs.secrets)
    for folder in needs.searched:
        if folder == context.workspace:
            hidden.update(secrets.search(folder, follow=False).secrets)
        elif not (context.workspace and inside(folder, context.workspace)):
            hidden.update(secrets.search(folder, follow=False, most=SEARCH_LIMIT).secrets)
    return hidden - {disk.resolve(expand_home(path, home)) for path in needs.credentials}


def vetted(state: State, policy: Policy) -> State:
    """A confined line may have run anything, so its state keeps only what a line could set."""
    rules = policy.variables

    def settable(name: str) -> bool:
        return is_name(name) and (name == "OLDPWD" or not matches_any(rules.protected, name))

    exported = {name for name in state.exported if matches_any(rules.exportable, name)}
    return state._replace(
        variables={
            name: value
            for name, value in state.variables.items()
            if settable(name)
            and (name in exported or name not in state.exported or name == "OLDPWD")
        },
        exported=frozenset(exported),
        arrays={name: values for name, values in state.arrays.items() if settable(name)},
    )
