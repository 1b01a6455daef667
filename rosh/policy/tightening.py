"""`--tighten FILE`: rules that apply separately from the policy's, and so only refuse more."""

from __future__ import annotations

from rosh.base.errors import PolicyError
from rosh.policy import layer_rules
from rosh.policy.files import parsed, read_bytes, user_cache
from rosh.policy.layers import Layer
from rosh.policy.model import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def tightened(policy: Policy, path: str, environment: Mapping[str, str]) -> Policy:
    cache = None if policy.locked else user_cache(environment)
    table = parsed(path, read_bytes(path), "policy", cache, may_import=False)
    if others := [key for key in table if key not in ("format", "summary", "rules", "paths")]:
        raise PolicyError(f"{path}: `{others[0]}` cannot be set here; keep to [rules] and [paths]")
    layers = [Layer(path, table, "project", cache)]
    return policy._replace(
        client_rules=layer_rules(layers, "rules"), client_paths=layer_rules(layers, "paths")
    )
