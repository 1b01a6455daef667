"""config.toml, from the user's config folder and nowhere else. rosh-config(5) describes it."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rosh.base import places
from rosh.policy.files import present, read_toml
from rosh.policy.validation import error_in

HOSTED_CLASSIFIER = "https://api.typesafe.ai"


@dataclass(frozen=True)
class Explainer:
    base_url: str
    model: str
    api_key_env: str = ""
    language: str = ""
    timeout: float = 30
    max_tokens: int = 512


@dataclass(frozen=True)
class Classifier:
    base_url: str
    model: str = "jev-latest"
    api_key_env: str = "TYPESAFE_API_KEY"
    timeout: float = 10
    safe: float = 0.5
    unsafe: float = 0.3
    confidence: float = 0.8


@dataclass(frozen=True)
class Viewer:
    key: str = "Alt+C"
    command: str = "less"
    args: tuple[str, ...] = ()
    mode: str = "wait"
    file_path: str = ""


@dataclass(frozen=True)
class Config:
    language: str = "en"
    timeout: float = 120
    auto_block_unsafe: bool = False
    explainer: Explainer | None = None
    classifier: Classifier | None = None
    viewer: Viewer = Viewer()


def load(environment: Mapping[str, str]) -> Config:
    """The settings, or the defaults if there is no file. Raises PolicyError."""
    path = os.path.join(places.config(environment), "config.toml")
    if not present(path):
        return Config()
    data = dict(read_toml(path, "config"))
    _reject_nan(path, data)
    data.pop("format", None)
    hosted = environment.get("TYPESAFE_BASE_URL", "").strip() or HOSTED_CLASSIFIER
    if (table := data.pop("explainer", None)) is not None and table.pop("enabled", True):
        data["explainer"] = Explainer(**table)
    if (table := data.pop("classifier", None)) is not None and table.pop("enabled", True):
        data["classifier"] = Classifier(**{"base_url": hosted, **table})
    viewer = data.pop("viewer", {})
    return Config(**data, viewer=Viewer(**{**viewer, "args": tuple(viewer.get("args", ()))}))


def _reject_nan(path: str, table: Mapping[str, Any], *keys: str) -> None:
    """TOML has `nan`, which passes every bound in a schema and would switch a threshold off."""
    for key, value in table.items():
        if isinstance(value, dict):
            _reject_nan(path, value, key)
        elif isinstance(value, float) and math.isnan(value):
            raise error_in(path, (*keys, key), f"`{key}` must be a number, not nan")
