"""lshell.conf's `[default]` section, as rosh's rules. lshell refuses whatever it does not list."""

import ast
import configparser
import re
from typing import NamedTuple

from rosh.base.errors import PolicyError
from rosh.policy.importers.conversion import Conversion

_BUILTINS = ("cd", "clear", "exit")  # which need no listing
_READ = ("allowed", "allowed_shell_escape", "forbidden", "path", "home_path")
_LIMITS = ("allowed_file_extensions", "overssh", "timer", "command_timeout", "max_processes")
# A sign, and then a list, a comment or a word. Without the atomic group, a list that lacks its
# `]` would be tried in exponentially many ways.
_TERM = re.compile(r"""([+-]?)\s*(\[(?>(?:'[^']*'|"[^"]*"|[^\]])*)\]|#.*|[^\s+-]+)""")


class _Lists(NamedTuple):
    """A value such as `'all' - ['su']` or `['ls'] + ['cat']`."""

    everything: bool
    added: list[str]
    removed: list[str]


def convert(path: str, text: str) -> Conversion:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text, path)
    except configparser.Error as error:
        raise PolicyError(f"{path}: not a valid lshell.conf: {error.message}") from None
    settings = dict(parser["default"]) if "default" in parser else {}
    conversion = Conversion("lshell")

    def lists(key: str) -> _Lists:
        return _lists(path, key, settings.get(key, "[]"))

    allowed = lists("allowed")
    conversion.add("rules", "*", "allow" if allowed.everything else "deny")
    for command in (*_BUILTINS, *allowed.added, *lists("allowed_shell_escape").added):
        if {"*", "?"} & set(command):
            conversion.leave_out(command, "allow", "rosh would read a wildcard in it")
        else:  # an entry with arguments allows only that whole command
            conversion.add("rules", command if " " in command else f"{command} *", "allow")
    for command in allowed.removed:
        conversion.add_prefix(command, "deny")
    _add_forbidden(conversion, lists("forbidden").added)
    _add_paths(conversion, lists("path"), settings.get("home_path", "~").strip("'\""))
    _account_for_the_rest(conversion, parser)
    return conversion


def _add_forbidden(conversion: Conversion, texts: list[str]) -> None:
    syntax = [text for text in texts if re.search(r"[;&|`<>$(){}*?\\]", text)]
    if syntax:
        why = "rosh judges each command and redirect of a line, and forbids no syntax"
        conversion.leave_out(f"forbidden: {' '.join(syntax)}", "deny", why)
    for text in texts:
        if text not in syntax:
            conversion.add("rules", f"*{text}*", "deny")


def _add_paths(conversion: Conversion, paths: _Lists, home: str) -> None:
    if "/" not in paths.added:
        conversion.add("outside_workspace", "*", "deny")
        for folder in (*paths.added, home):
            if re.search(r"[%*?\[]", folder) or not folder.startswith(("/", "~")):
                conversion.leave_out(folder, "allow", "write the folder's whole path")
            else:
                conversion.add("outside_workspace", f"{folder.rstrip('/')}/*", "allow")
        conversion.notes.append(
            "the folder that rosh starts in can be read, beside those in `path`"
        )
    for folder in paths.removed:
        conversion.add("paths", f"{folder.rstrip('/')}/*", "deny")


def _account_for_the_rest(conversion: Conversion, parser: configparser.ConfigParser) -> None:
    for section in parser.sections():
        if section not in ("global", "default"):
            conversion.leave_out(f"[{section}]", "deny", "give each account a policy of its own")
            continue
        for key, value in parser[section].items():
            if key == "include_dir":
                conversion.leave_out(key, "deny", "import those files one by one")
            elif key in _LIMITS and value not in ("0", "[]"):
                conversion.leave_out(key, "deny", "it does not carry over")
            elif section == "global" or key not in _READ:
                conversion.leave_out(key, "allow", "it is lshell's own setting")


def _lists(path: str, key: str, value: str) -> _Lists:
    everything, added, removed = False, list[str](), list[str]()
    for sign, written in _TERM.findall(value):
        if written.strip("'\"") == "all":
            everything = True
        elif not written.startswith("#"):
            try:
                items = ast.literal_eval(written)
            except (ValueError, SyntaxError):
                items = None
            if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
                raise PolicyError(
                    f"{path}: `{key}` must be a list of words in straight quotes: ['ls']"
                )
            (removed if sign == "-" else added).extend(filter(None, items))
    return _Lists(everything, [item for item in added if item not in removed], removed)
