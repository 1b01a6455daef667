"""Policy files in, a Policy out. docs/policies.md describes the files."""

from rosh.hints import Mapping, Sequence
from rosh.policy.catalogue import Catalogue
from rosh.policy.files import Table, read_toml
from rosh.policy.layers import Layer, Stack, default_file
from rosh.policy.model import Policy, PolicyError, Rule, Variables

_SETTINGS: Table = {
    "wrappers": "judge",
    "sandbox": "auto",
    "parser": "auto",
    "pty": "auto",
    "audit": "on",
    "syslog": False,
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
        trusted.insert(0, _guards(stack))
    tables = [layer.table for layer in (*trusted, *project)]

    settings = _SETTINGS | _settings(trusted)
    if not stack.locked and (sandbox := environment.get("ROSH_SANDBOX")):
        if sandbox not in _SANDBOXES:
            raise PolicyError(f"ROSH_SANDBOX cannot be `{sandbox}`; use auto, required or off")
        settings["sandbox"] = sandbox
    paths, outside = _rules(trusted, "paths"), _rules(trusted, "outside_workspace")
    for floor in _rules(project, "outside_workspace"):
        outside = _raised(outside, floor)
    if stack.locked:
        paths, outside = _at_home(paths), _at_home(outside)

    lists = [table.get("variables", {}) for table in tables]
    return Policy(
        name=stack.name,
        files=tuple(layer.path for layer in layers),
        commands=Catalogue([layer.source() for layer in trusted]),
        rules=_rules(trusted, "rules"),
        paths=paths,
        hosts=_rules(layers, "hosts"),
        project_rules=_rules(project, "rules"),
        project_paths=_rules(project, "paths"),
        outside_workspace=outside,
        variables=Variables(
            *(tuple(name for own in lists for name in own.get(k, ())) for k in Variables._fields)
        ),
        environment={k: v for table in tables for k, v in table.get("environment", {}).items()},
        layers=tuple(folder for table in tables for folder in table.get("overlay", ())),
        locked=stack.locked,
        **settings | _settings(project),
    )


def _guards(stack: Stack) -> Layer:
    """What a policy that stands alone keeps of the default: leaving out `extends` bares nothing."""
    default = read_toml(default_file(), "policy", stack.cache)
    kept = {key: default[key] for key in ("paths", "variables", "environment")}
    return Layer(default_file(), kept, "shipped", stack.cache)


def _settings(layers: Sequence[Layer]) -> Table:
    return {key: layer.table[key] for layer in layers for key in _SETTINGS if key in layer.table}


def _rules(layers: Sequence[Layer], key: str) -> tuple[Rule, ...]:
    rules = []
    for layer in layers:
        written = layer.table.get(key, {})
        for pattern, value in ({"*": written} if isinstance(written, str) else written).items():
            if isinstance(value, str):
                rules.append(Rule(pattern, value, "", True, layer.path))
            else:
                reason, confine = value.get("reason", ""), value.get("confine", True)
                rules.append(Rule(pattern, value["verdict"], reason, confine, layer.path))
    return tuple(rules)


def _raised(rules: Sequence[Rule], floor: Rule) -> tuple[Rule, ...]:
    """The rules with nothing looser than a project's "ask" or "deny" left in them."""
    if floor.verdict == "deny":
        return (floor,)
    return (
        floor,
        *(floor._replace(pattern=r.pattern) if r.verdict == "allow" else r for r in rules),
    )


def _at_home(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """The rules with `~` fixed to the account's own home, since HOME is the caller's to set."""
    from rosh.policy.rules import expand_home
    from rosh.policy.system import account

    home = account()[1]
    return tuple(rule._replace(pattern=expand_home(rule.pattern, home)) for rule in rules)
