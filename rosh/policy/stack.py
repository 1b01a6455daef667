"""The stack of layers that is in force: base, system, user, project."""

from __future__ import annotations

import os

from rosh.base.errors import PolicyError
from rosh.policy.files import present, user_cache
from rosh.policy.layers import (
    DEFAULT,
    PROJECT_FILE,
    Layer,
    Walk,
    default_file,
    is_base,
    is_file,
    is_locked,
    shipped,
    system_cache,
    system_files,
    unknown,
    user_file,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


class Stack:
    """The layers of a policy, earliest first. Making one raises PolicyError."""

    def __init__(
        self,
        choice: str | None,
        environment: Mapping[str, str],
        project: str,
        parents: Sequence[str] | None = None,
    ) -> None:
        """For a trial, `parents` replaces the shipped names that the user's file extends."""
        self.project = project
        system = system_files()
        self.locked = bool(system) and is_locked()
        self.cache = system_cache() if self.locked else user_cache(environment)
        choice = None if self.locked else choice or environment.get("ROSH_POLICY")

        walk = Walk(self.cache)
        if choice and is_file(choice):
            walk.add(os.path.abspath(choice), "chosen")
        else:
            base = shipped(choice or DEFAULT)
            if base is None:
                raise PolicyError(unknown(choice or DEFAULT))
            walk.add(base if is_base(base) else default_file(), "shipped")
            walk.add(base, "shipped")
        walk.bases = not choice  # a choice also takes the place of any base that a layer names
        for path in system:
            walk.add(path, "system")
        if parents is not None:
            for path in filter(None, map(shipped, parents)):
                if walk.bases or not is_base(path):
                    walk.add(path, "shipped")
            walk.bases = walk.extras = False
        if not self.locked and present(path := user_file(environment)):
            walk.add(path, "user")
        self.layers, self.choice = walk.layers, choice or None
        self.name = choice or _name_of(self.layers)

        if not self.locked and present(path := os.path.join(project, PROJECT_FILE)):
            from rosh.policy.project import project_layers

            self.layers += project_layers(path, self.cache)


def _name_of(layers: Sequence[Layer]) -> str:
    """The base policies that no other one extends: `draft`, or `dev+ops`."""
    bases = [layer for layer in layers if is_base(layer.path)]
    extended = {name for layer in bases for name in layer.parents()}
    names = (os.path.basename(layer.path).removesuffix(".toml") for layer in bases)
    return "+".join(name for name in names if name not in extended)
