"""roshctl policy: list, show, import and test policies. own_policy.py has the edits."""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from rosh.base import process, resources
from rosh.base.errors import USAGE, PolicyError, UsageError
from rosh.base.text import escape
from rosh.core.context import under
from rosh.core.decide import decide
from rosh.core.environment import find_workspace
from rosh.core.gaps import OPEN_OUTSIDE
from rosh.ctl import own_policy
from rosh.ctl.output import say, tell
from rosh.judge.judgement import Judgement
from rosh.policy import examples, layers, limits, merge
from rosh.policy.files import read_bytes, read_toml
from rosh.policy.model import Policy, Rule
from rosh.policy.stack import Stack
from rosh.run.limits import machine
from rosh.run.permit import Limits

_SETTINGS = ("locked", "writes", "notes", "wrappers", "sandbox", "parser", "pty", "audit", "syslog")
_TABLES = ("rules", "paths", "outside_workspace", "hosts", "project_rules", "project_paths")


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(
        name: str, work: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(work=work, action=name)
        return subparser

    action("list", _list, "name the shipped policies, and the files in force")
    show = action("show", _show, "print the merged policy, each rule with its file")
    action("init", own_policy.init, "create your own policy file")
    use = action("use", own_policy.use, "choose your policy and opt-in files")
    use.add_argument("names", nargs="+", metavar="NAME", help="from `roshctl policy list`")
    for verdict in ("allow", "ask", "deny"):
        edit = action(verdict, own_policy.add, f"add a rule to your own policy file: {verdict}")
        edit.add_argument("pattern", metavar="PATTERN", help="in quotes: 'git push *'")
        edit.add_argument("--path", action="store_true", help="the pattern is over paths")
        edit.add_argument("--reason", metavar="TEXT", help="shown with a refusal")
        edit.set_defaults(unconfined=False)
        if verdict == "allow":
            edit.add_argument(
                "--unconfined",
                action="store_true",
                help="run it outside the sandbox, free to write",
            )
    new = action("new", own_policy.new, "draft an entry for a program from its --help")
    new.add_argument("program", metavar="PROGRAM")
    convert = action("import", _import, "print another tool's rules as rosh TOML")
    convert.add_argument("file", metavar="FILE")
    test = action("test", _test, "judge every example line of a policy")
    test.add_argument(
        "--command",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="only these programs' examples",
    )
    for subparser in (show, test):
        subparser.add_argument("--policy", metavar="NAME|FILE", help="in place of the default")
    action("schema", _schema, "print the path of the JSON Schema, for an editor")
    action("cache", _cache, "as root: parse the system policy ahead, so that lines start sooner")


def run(arguments: argparse.Namespace) -> int:
    status: int = arguments.work(arguments)
    return status


def _stack(choice: str | None) -> tuple[Stack, dict[str, str]]:
    environment = process.environment()
    folder = process.folder()
    stack = Stack(choice, environment, find_workspace(folder, environment.get("HOME")) or folder)
    if stack.locked and choice:
        tell("the system policy is locked, so --policy is ignored")
    return stack, environment


def _list(_: argparse.Namespace) -> int:
    paths = {name: layers.shipped(name) or "" for name in layers.shipped_names()}
    width = max(map(len, paths))
    for title, bases in (("Policies, for --policy:", True), ("Opt-in files, for extends:", False)):
        say(title)
        for name, path in paths.items():
            if layers.is_base(path) == bases:
                say(f"  {name:{width}}  {read_toml(path, 'policy').get('summary', '')}")
    stack = _stack(None)[0]
    say(f"In force here: {stack.name}{' (locked)' if stack.locked else ''}")
    say(*(f"  {layer.kind:8} {layer.path}" for layer in stack.layers))
    return 0


def _show(arguments: argparse.Namespace) -> int:
    stack, environment = _stack(arguments.policy)
    policy = merge(stack, stack.layers, environment)
    say(f"# policy {policy.name}, from:", *(f"#   {file}" for file in policy.files), "")
    say(*(f"{key} = {_toml(getattr(policy, key))}" for key in _SETTINGS))
    for key in _TABLES:
        if rules := getattr(policy, key):
            say("", f"[{key}]", *_rule_rows(rules))
    for key, table in (
        ("variables", policy.variables._asdict()),
        ("environment", policy.environment),
        ("without_overlay", policy.without_overlay),
    ):
        say("", f"[{key}]", *(f"{name} = {_toml(value)}" for name, value in table.items()))
    say("", "[limits]", *_limit_rows(policy))
    say("", f"# {len(policy.commands)} programs are described: {' '.join(policy.commands)}")
    return 0


def _limit_rows(policy: Policy) -> Iterator[str]:
    in_force = Limits(policy.limits, policy.project_limits)
    for name, default in machine.defaults(tempfile.gettempdir()).items():
        amount = in_force.of(name, default)
        row = f"{name} = {limits.as_toml(name, amount)}"
        if amount != policy.limits.get(name, default):
            yield f"{row:44}  # lowered by the project"
        else:
            yield row if name in policy.limits else f"{row:44}  # the default here"


def _rule_rows(rules: Sequence[Rule]) -> Iterator[str]:
    for rule in rules:
        extra = f", reason = {_toml(rule.reason)}" if rule.reason else ""
        extra += "" if rule.confine else ", confine = false"
        value = f'{{ verdict = "{rule.verdict}"{extra} }}' if extra else f'"{rule.verdict}"'
        yield f"{f'{_toml(rule.pattern)} = {value}':44}  # {rule.source}"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _import(arguments: argparse.Namespace) -> int:
    from rosh.policy.editing import as_toml
    from rosh.policy.importers import convert

    conversion = convert(arguments.file, read_bytes(arguments.file))
    gaps = [*conversion.gaps, *([OPEN_OUTSIDE] if conversion.opens_outside else [])]
    for note in (*conversion.notes, *(f"warning: {gap}" for gap in gaps)):
        tell(note)
        say(f"# {note}")
    print(as_toml(conversion.table), end="")
    return 0


def _schema(_: argparse.Namespace) -> int:
    say(f"{resources.SCHEMAS}/policy.json")
    return 0


def _cache(_: argparse.Namespace) -> int:
    if os.geteuid() != layers.ADMINISTRATOR or not layers.system_files(everyone=True):
        raise UsageError(f"this is for root, once there is a policy in {layers.SYSTEM_FOLDER}")
    say(f"cached {layers.fill_system_cache()} files in {layers.system_cache().folder}")
    return 0


def _test(arguments: argparse.Namespace) -> int:
    """An example is a claim about its own file, so it is judged without the files that follow."""
    stack, environment = _stack(arguments.policy)
    wanted = arguments.command or ()
    commands = merge(stack, stack.layers, environment).commands
    if missing := set(wanted).difference(commands):
        from rosh.policy.validation import did_you_mean

        name = min(missing)
        fix = did_you_mean(name, commands) or "`roshctl policy show` names those that it has"
        raise UsageError(f"{stack.name} has no entry for `{name}`; {fix}")
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="rosh-examples-") as folder:
        for number, layer in enumerate(stack.layers, 1):
            policy = merge(stack, stack.layers[:number], environment)
            check = _checker(policy, environment, folder)
            if not wanted:
                counts.update(_try(e, check) for e in examples.own(layer.table, layer.path))
            for name in examples.programs(layer, wanted):
                try:
                    examples.build_whole(policy.commands[name])
                    counts.update(_try(e, check) for e in examples.of_program(layer, name))
                except PolicyError as error:
                    counts["broken"] += 1
                    print("roshctl:", *map(escape, str(error).split("\n")), file=sys.stderr)
    broken = f", {counts['broken']} entries could not be read" if counts["broken"] else ""
    say(f"{stack.name}: {counts['passed']} examples passed, {counts['failed']} failed{broken}")
    if broken:
        return USAGE
    return 1 if counts["failed"] else 0


def _checker(
    policy: Policy, environment: dict[str, str], folder: str
) -> Callable[[str], Judgement]:
    """An example must hold where there is a sandbox, whether or not there is one here."""
    context = under(policy, environment | {"PWD": folder}, folder, os.path.realpath(folder))
    context = context._replace(no_sandbox=None)
    return lambda line: decide(line, context, offline=True).judgement


def _try(example: examples.Example, check: Callable[[str], Judgement]) -> str:
    judgement = check(example.line)
    # A line that bash would not accept is refused, but shows nothing about the policy.
    if (judgement.verdict == "allow") == example.allowed and not judgement.syntax:
        return "passed"
    wanted = "allowed" if example.allowed else "refused"
    found = "a syntax error" if judgement.syntax else judgement.basis or judgement.verdict
    say(f"{example.source}: should be {wanted}, but is {found}: {example.line}")
    if judgement.reasons:
        say(f"  {judgement.reasons[0].message}")
    return "failed"
