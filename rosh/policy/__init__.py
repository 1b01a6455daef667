"""Policy files in, a Policy out. docs/policies.md describes the files."""

from __future__ import annotations

from rosh.base.errors import PolicyError
from rosh.base.paths import WORKSPACE, expand_home
from rosh.base.text import escape, quoted
from rosh.policy.catalogue import Catalogue
from rosh.policy.files import read_toml
from rosh.policy.layers import Layer, default_file
from rosh.policy.model import Policy, Rule, Table, Variables
from rosh.policy.stack import Stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rosh.base.terms import LimitName

_SETTINGS: Table = {
    "writes": "refused",
    "notes": True,
    "wrappers": "judge",
    "sandbox": "auto",
    "parser": "auto",
    "pty": "auto",
    "audit": "on",
    "syslog": False,
    "approvers": "",
}
_SANDBOXES = ("auto", "required", "off")


def load(choice: str | None, environment: Mapping[str, str], project_folder: str) -> Policy:
    """The policy in force. Raises PolicyError, as can a later look into its `commands`."""
    stack = Stack(choice, environment, project_folder)
    return merge(stack, stack.layers, environment)


def merge(stack: Stack, layers: Sequence[Layer], environment: Mapping[str, str]) -> Policy:
    """The policy that some of a stack's layers make."""
    trusted = [layer for layer in layers if layer.kind != "project"]
    project = [layer for layer in layers if layer.kind == "project"]
    if not any(layer.path == default_file() for layer in trusted):
        trusted.insert(0, _default_protections(stack))
    tables = [layer.table for layer in (*trusted, *project)]

    settings = _SETTINGS | _settings(trusted)
    if not stack.locked and (sandbox := environment.get("ROSH_SANDBOX")):
        if sandbox not in _SANDBOXES:
            raise PolicyError(f"ROSH_SANDBOX cannot be `{sandbox}`; use auto, required or off")
        settings["sandbox"] = sandbox
    paths, outside = layer_rules(trusted, "paths"), layer_rules(trusted, "outside_workspace")
    for floor in layer_rules(project, "outside_workspace"):
        outside = _at_least(outside, floor)
    paths, outside = _anchored(paths, stack.project), _anchored(outside, stack.project)
    if stack.locked:
        paths, outside = _at_home(paths), _at_home(outside)

    rules, project_rules = layer_rules(trusted, "rules"), layer_rules(project, "rules")
    gaps = [gap for table in tables for gap in table.get("gaps", ())]
    if stray := _stray_space((*rules, *project_rules)):
        gaps.append(stray)

    lists = [table.get("variables", {}) for table in tables]
    return Policy(
        name=stack.name,
        choice=stack.choice,
        files=tuple(layer.path for layer in layers),
        commands=Catalogue([layer.source() for layer in trusted]),
        rules=rules,
        paths=paths,
        hosts=layer_rules(layers, "hosts"),
        project_rules=project_rules,
        project_paths=_anchored(layer_rules(project, "paths"), stack.project),
        outside_workspace=outside,
        variables=Variables(
            *(tuple(name for own in lists for name in own.get(k, ())) for k in Variables._fields)
        ),
        environment={k: v for table in tables for k, v in table.get("environment", {}).items()},
        without_overlay={k: v for t in tables for k, v in t.get("without_overlay", {}).items()},
        caches=tuple(folder for table in tables for folder in table.get("overlay", ())),
        limits=_limits(trusted),
        project_limits=_limits(project),
        commands_that={
            words: kind
            for table in tables
            for kind, commands in table.get("commands_that", {}).items()
            for words in commands
        },
        locked=stack.locked,
        gaps=tuple(gaps),
        opens_outside=any(table.get("opens_outside") for table in tables),
        **settings | _settings(project),
    )


def _default_protections(stack: Stack) -> Layer:
    """The default's secrets and variables, which hold even for a policy that extends nothing."""
    default = read_toml(default_file(), "policy", stack.cache)
    kept = {key: default[key] for key in ("paths", "variables", "environment")}
    return Layer(default_file(), kept, "shipped", stack.cache)


def _settings(layers: Sequence[Layer]) -> Table:
    """The plain settings, such as `writes`, that these layers set. The last layer wins."""
    return {key: layer.table[key] for layer in layers for key in _SETTINGS if key in layer.table}


def _limits(layers: Sequence[Layer]) -> dict[LimitName, float]:
    written = {k: v for layer in layers for k, v in layer.table.get("limits", {}).items()}
    if not written:
        return {}
    from rosh.policy.limits import amount

    return {name: amount(name, value) for name, value in written.items()}


def layer_rules(layers: Sequence[Layer], key: str) -> tuple[Rule, ...]:
    """The rules in one table of these layers, such as [paths], in the order in which they apply."""
    rules = []
    for layer in layers:
        written = layer.table.get(key, {})
        for pattern, value in ({"*": written} if isinstance(written, str) else written).items():
            rule: Table = {"verdict": value} if isinstance(value, str) else value
            reason, confine = rule.get("reason", ""), rule.get("confine", True)
            rules.append(Rule(pattern, rule["verdict"], reason, confine, layer.path))
    return tuple(rules)


def _stray_space(rules: Sequence[Rule]) -> str | None:
    """A warning about the first refusal that has a doubled, outer or no-break space.

    A command's words are joined by single spaces, so such a rule misses the command that it seems
    to name. A tab or a line break is taken to be meant.
    """
    refusals = {rule.pattern: rule for rule in rules if rule.verdict != "allow"}
    for pattern, rule in refusals.items():
        plain = " ".join(pattern.split())
        covered = plain in refusals  # by this very rule, or by one beside it
        if not covered and set(pattern).isdisjoint("\t\n\r"):
            return (
                f"{rule.source}: {escape(quoted(pattern))} ({rule.verdict}) has an extra or "
                f"unusual space, so it does not match {quoted(plain)}; use single spaces"
            )
    return None


def _at_least(rules: Sequence[Rule], floor: Rule) -> tuple[Rule, ...]:
    """The rules, with a project's "ask" or "deny" in place of each that is looser."""
    if floor.verdict == "deny":
        return (floor,)
    return (
        floor,
        *(floor._replace(pattern=r.pattern) if r.verdict == "allow" else r for r in rules),
    )


def _anchored(rules: Sequence[Rule], project: str) -> tuple[Rule, ...]:
    """The rules with the workspace's path in place of a leading `$WORKSPACE`."""
    top = project.rstrip("/")
    return tuple(
        rule._replace(pattern=top + rule.pattern.removeprefix(WORKSPACE))
        if rule.pattern.startswith(f"{WORKSPACE}/")
        else rule
        for rule in rules
    )


def _at_home(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """The rules with `~` fixed to the account's own home, since HOME is the caller's to set."""
    from rosh.base import user

    home = user.home()
    return tuple(rule._replace(pattern=expand_home(rule.pattern, home)) for rule in rules)
