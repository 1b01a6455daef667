"""Trying a change of policy on a line, without making it."""

from __future__ import annotations

import os

from rosh.advice.change import Change
from rosh.base.errors import PolicyError
from rosh.base.files import names_in
from rosh.base.patterns import matches_command
from rosh.base.text import shell_word
from rosh.core.context import under
from rosh.core.decide import decide
from rosh.judge.context import Context
from rosh.judge.files.disk import Disk
from rosh.policy import layers, merge
from rosh.policy.files import read_toml
from rosh.policy.model import Policy, Rule
from rosh.policy.stack import Stack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_FOR_LOGINS = ("login", "downloads")  # opt-in files that only `roshctl setup login` has a use for
# A draft would allow these, but there they see only its own processes and its own network.
ISOLATED = ("kill", "pkill", "killall", "wget", "nc", "ncat", "netcat", "socat", "telnet", "lynx")


class Trials:
    """Remembers the policies that it has loaded, so that one of these can serve many lines."""

    def __init__(self, context: Context) -> None:
        self.context, self._disk = context, Disk()
        self._stack = self._stack_with(context.policy.choice, None)
        self._contexts: dict[tuple[str, ...], Context] = {(): context}
        self._described: dict[str, set[str]] | None = None

    def allows(self, line: str, change: Change) -> bool:
        try:
            context = self._under(change.names)
            policy = context.policy
            rules = (*_allowing(change.rules), *_allowing(change.unconfined, confine=False))
            paths = policy.paths + _allowing(change.paths)
            policy = policy._replace(rules=policy.rules + rules, paths=paths)
            decision = decide(line, context._replace(policy=policy), self._disk, offline=True)
            return decision.judgement.verdict == "allow"
        except PolicyError:  # a user's entry may be `like` one that the other policy lacks
            return False

    def choice_after(self, names: Sequence[str]) -> str | None:
        """What --policy or ROSH_POLICY must say, if the one in force would hide these names."""
        bases = [name for name in names if layers.is_base(layers.shipped(name) or "")]
        return bases[0] if bases and self.context.policy.choice else None

    def parents_after(self, names: Sequence[str]) -> list[str]:
        """The shipped names that the user's file must extend: those that it has, and these."""
        own = [layer for layer in self._stack.layers if layer.kind == "user"]
        before = [name for name in own[-1].parents() if not layers.is_file(name)] if own else []
        chosen = self.choice_after(names)
        return list(dict.fromkeys(name for name in (*before, *names) if name != chosen))

    def opt_ins_for(self, programs: Iterable[str]) -> tuple[str, ...]:
        """The opt-in files, not yet in force, that describe any of these programs."""
        wanted = {os.path.basename(program) for program in programs}
        names = [name for name, described in self._opt_ins().items() if wanted & described]
        return tuple(
            name for name in names if layers.shipped(name) not in self.context.policy.files
        )

    def _opt_ins(self) -> dict[str, set[str]]:
        """The programs of each opt-in file. Most have a folder of entries, which spares a parse."""
        if self._described is None:
            self._described = {}
            for name in layers.shipped_names():
                path = layers.shipped(name) or ""
                if layers.is_base(path) or name in _FOR_LOGINS:
                    continue
                files = names_in(path.removesuffix(".toml"))
                inline = {} if files else read_toml(path, "policy", self._stack.cache)
                programs = (file.removesuffix(".toml") for file in files)
                self._described[name] = {*programs, *inline.get("commands", ())}
        return self._described

    def reaches_out(self, words: Sequence[str]) -> bool:
        """Whether a command is known to need the network or a service. No rule gives those."""
        table = read_toml(layers.shipped("dev") or "", "policy", self._stack.cache)["commands_that"]
        starts = (*table["need_the_network"], *table["change_the_machine"])
        text = " ".join(words)
        listed = any(matches_command(f"{start} *", text) for start in starts)
        return listed or words[0] in ISOLATED or bool(self.opt_ins_for(words[:1]))

    def describes(self, names: tuple[str, ...], words: Sequence[str]) -> bool:
        """Whether, with these opt-in files, the command is a reading form. Rules are left out."""
        try:
            context = self._under(names)
        except PolicyError:
            return False
        policy = context.policy._replace(rules=())
        line = " ".join(map(shell_word, words))
        found = decide(line, context._replace(policy=policy), self._disk, offline=True).judgement
        return found.verdict == "allow" and "overlay" not in found.needs.openings

    def _under(self, names: tuple[str, ...]) -> Context:
        if names not in self._contexts:
            now = self.context
            choice = self.choice_after(names) or now.policy.choice
            stack = self._stack_with(choice, self.parents_after(names))
            policy = _keeping_refusals(merge(stack, stack.layers, now.inherited), now.policy)
            changed = under(policy, now.inherited, now.folder, now.workspace)
            self._contexts[names] = changed._replace(call=now.call)
        return self._contexts[names]

    def _stack_with(self, choice: str | None, parents: list[str] | None) -> Stack:
        context = self.context
        return Stack(choice, context.inherited, context.workspace or context.folder, parents)


def _keeping_refusals(policy: Policy, current: Policy) -> Policy:
    """The project's and the client's own refusals hold under any policy."""
    return policy._replace(project_rules=current.project_rules, project_paths=current.project_paths)


def _allowing(patterns: Iterable[str], confine: bool = True) -> tuple[Rule, ...]:
    return tuple(Rule(pattern, "allow", "", confine, "") for pattern in patterns)
