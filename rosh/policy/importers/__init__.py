"""Other tools' rules, read as a rosh policy. A file is recognised by what it holds."""

import re
from collections.abc import Callable

from rosh.base.errors import PolicyError
from rosh.policy.importers import claude, codex, gemini, lshell, opencode, pi
from rosh.policy.importers.conversion import Conversion
from rosh.policy.validation import decoded, error_at, jsonc_value, schema_fault

Importer = Callable[[str, str], Conversion]  # from a file's name and its text

_SIGNS: dict[str, Importer] = {
    r"^[ \t]*\[\[[ \t]*rule[ \t]*\]\]": gemini.convert,
    r"^[ \t]*(prefix_rule|network_rule|host_executable)[ \t]*\(": codex.convert,
    r"^\[(global|default)\]": lshell.convert,
}


def recognised(path: str, source: bytes) -> Conversion | None:
    """The file as a policy, if it is another tool's. Raises PolicyError."""
    text = decoded(path, source)
    if path.lower().endswith((".json", ".jsonc")) or text.lstrip().startswith(("{", "//", "/*")):
        conversion = _from_json(path, text)
    elif signs := [sign for sign in _SIGNS if re.search(sign, text, re.MULTILINE)]:
        conversion = _SIGNS[signs[0]](path, text)
    else:
        return None
    if fault := schema_fault(conversion.table, "policy"):
        raise error_at(path, None, fault[1])
    return conversion


def convert(path: str, source: bytes) -> Conversion:
    if conversion := recognised(path, source):
        return conversion
    raise _no_rules(path)


def _no_rules(path: str) -> PolicyError:
    return PolicyError(
        f"{path}: holds no rules that rosh can import; it reads those of Claude Code, opencode, "
        "pi-permission-system, Codex, Gemini CLI and lshell"
    )


def _from_json(path: str, text: str) -> Conversion:
    config = jsonc_value(path, text)
    if isinstance(config, dict):
        if opencode.is_its_own(path, config):
            return opencode.convert(path, config)
        if "permissions" in config and "permission" not in config:
            return claude.convert(path, config)
        # pi's importer names a misspelt `permission`, or rules that have ended up outside it.
        if config and not any(re.match("(?i)perm|bash|path|external", key) for key in config):
            raise _no_rules(path)
    return pi.convert(path, text, config)
