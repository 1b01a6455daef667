"""Putting one value into a client's settings, and taking it out again."""

import json
from typing import Any, NamedTuple

from rosh.base import jsonc
from rosh.base.errors import UsageError
from rosh.clients import splice


class Setting(NamedTuple):
    file: str
    keys: tuple[str, ...]
    value: Any
    listed: bool = False  # the value is one item of the list at those keys
    comments: bool = False  # the client reads comments and trailing commas
    mark: bool = True  # the client accepts a byte order mark
    empty: str = "{}\n"  # what a new file starts with


def applied(text: str | None, setting: Setting) -> str:
    """The file's text with the setting in it. None stands for no file."""
    text = text if text and text.strip("\ufeff \t\r\n") else setting.empty
    text = text if setting.mark else text.removeprefix("\ufeff")
    settings = _load(text, setting.file)
    if not setting.comments:
        try:
            json.loads(text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{setting.file}: line {error.lineno} has a comment or follows a trailing comma, "
                "so the client would ignore the whole file, and rosh with it; take it out"
            ) from None
    containers = len(setting.keys) + 1 if setting.listed else len(setting.keys)
    for depth in range(containers):
        kind = list if depth == len(setting.keys) else dict
        if not isinstance(_get(settings, setting.keys[:depth], kind()), kind):
            name = f"`{'.'.join(setting.keys[:depth])}`" if depth else "the whole file"
            wanted = "a list" if kind is list else "an object"
            raise UsageError(f"{setting.file}: {name} must be {wanted}; correct it first")
    if holds(text, setting):
        return text
    index = (len(_get(settings, setting.keys, [])),) if setting.listed else ()
    return splice.put(text, (*setting.keys, *index), setting.value)


def reverted(text: str | None, setting: Setting, before: str | None) -> str | None:
    """The text without the setting. Whatever else has changed since `before` stays changed."""
    return before if text == applied(before, setting) else without(text, setting, before)


def without(text: str | None, setting: Setting, before: str | None = None) -> str | None:
    """The text with the value that it had `before` in place of the setting, or with none."""
    if text is None or not holds(text, setting):
        return text
    old, keys, absent = _load(before, setting.file), setting.keys, object()
    if setting.listed:
        text = splice.remove(text, (*keys, place_in_list(text, setting)))
    elif (value := _get(old, keys, absent)) is absent:
        text = splice.remove(text, keys)
    else:
        text = splice.put(text, keys, value)
    for above in (keys[:depth] for depth in range(len(keys), 0, -1)):
        if _get(jsonc.load(text), above, None) in ({}, []) and _get(old, above, absent) is absent:
            text = splice.remove(text, above)
    return text


def holds(text: str | None, setting: Setting) -> bool:
    return entry(text, setting) is not None


def entry(text: str | None, setting: Setting) -> Any:
    """The setting's value as the file has it, or None if it is not there."""
    found = _get(_load(text, setting.file), setting.keys, None)
    items = found if setting.listed and isinstance(found, list) else [found]
    return next((item for item in items if _includes(item, setting.value)), None)


def place_in_list(text: str, setting: Setting) -> int:
    items: list[Any] = _get(_load(text, setting.file), setting.keys, [])
    return items.index(entry(text, setting))


def value_at(text: str | None, file: str, *keys: str) -> Any:
    return _get(_load(text, file), keys, None)


def _includes(found: Any, written: Any) -> bool:
    """People and clients add keys to an entry, such as `timeout`. It is still rosh's entry."""
    if isinstance(found, dict) and isinstance(written, dict):
        return all(key in found and _includes(found[key], value) for key, value in written.items())
    if isinstance(found, list) and isinstance(written, list):
        return len(found) == len(written) and all(map(_includes, found, written))
    return bool(found == written)


def _load(text: str | None, file: str) -> Any:
    try:
        if not text or not text.strip("\ufeff \t\r\n"):
            return {}
        splice.check(text)
        return jsonc.load(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON ({error}); correct it first") from None


def _get(value: Any, keys: tuple[str, ...], missing: Any) -> Any:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return missing
        value = value[key]
    return value
