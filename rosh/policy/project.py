"""The project layer. It comes with a cloned repository, so it is not trusted and only tightens."""

from __future__ import annotations

from rosh.base.errors import PolicyError
from rosh.policy.files import Cache, parsed, read_bytes, read_toml
from rosh.policy.layers import DEFAULT, Layer, is_file, shipped, unknown
from rosh.policy.model import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LARGEST = 64 * 1024
_LONGEST_LINE = 1000  # tomllib's time and memory grow with the square of a dotted key's length
_FREE = ("format", "summary", "allows", "refuses", "extends")
_TIGHTER = {
    "writes": ("refused",),
    "wrappers": ("ask",),
    "sandbox": ("required",),
    "parser": ("both",),
    "outside_workspace": ("ask", "deny"),
}
_ADVICE = "a project file can only tighten; move this to your own file (roshctl policy init)"


def project_layers(path: str, cache: Cache | None) -> list[Layer]:
    """The project file, after any shipped policy that it extends and that only tightens too."""
    # A link could name a secret, whose keys an error message would then quote.
    source = read_bytes(path, _LARGEST, follow=False)
    for number, line in enumerate(source.splitlines(), 1):
        if len(line) > _LONGEST_LINE:
            raise PolicyError(f"{path}:{number}: is longer than {_LONGEST_LINE} bytes; split it")
    own = Layer(path, parsed(path, source, "policy", cache, may_import=False), "project", cache)
    for keys, what in _loosenings(own.table):
        raise own.error(keys, f"{what}: {_ADVICE}")
    layers = []
    for name in dict.fromkeys(own.parents()):
        parent = None if is_file(name) else shipped(name)
        if parent is None and not is_file(name):
            raise own.error(["extends"], unknown(name))
        if name == DEFAULT:
            continue
        table = read_toml(parent, "policy", cache) if parent else {}
        if not parent or any(_loosenings(table)):
            raise own.error(["extends"], f"extending `{name}` could loosen the policy: {_ADVICE}")
        layers.append(Layer(parent, table, "project", cache))
    return [*layers, own]


def _loosenings(table: Table) -> Iterator[tuple[list[str], str]]:
    """The keys that could loosen the policy, each with what is wrong. An unknown key counts."""
    for key, value in table.items():
        if key in ("rules", "paths"):
            for pattern, rule in value.items():
                if isinstance(rule, dict) and not rule.get("confine", True):
                    yield [key, pattern], "`confine = false` lifts the sandbox"
        elif key == "hosts":
            for pattern, rule in value.items():
                if (rule if isinstance(rule, str) else rule["verdict"]) != "deny":
                    yield [key, pattern], 'a host can only be "deny" here'
        elif key == "variables":
            # Taking a variable away can loosen too: without HOME, `~/.ssh/*` matches nothing.
            for name in value.keys() - {"protected"}:
                yield [key, name], f"`variables.{name}` changes what programs are given"
        elif key == "limits":
            # A number counts only where it is lower than what would hold without it.
            for name in (name for name in value if value[name] == "none"):
                yield [key, name], f"`limits.{name}` can only be lowered here"
        elif key in _TIGHTER:
            if value not in _TIGHTER[key]:
                yield [key], f"`{key}` can only be {' or '.join(_TIGHTER[key])} here"
        elif key not in _FREE:
            yield [key], f"`{key}` cannot be set here"
