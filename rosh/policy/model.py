"""A policy, with all its layers merged."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from rosh.base.terms import LimitName, RuleVerdict

    CommandKind = Literal["run_code", "only_edit", "need_the_network", "change_the_machine"]

Table = dict[str, "Any"]  # a file's content, or a part of it


class Rule(Record):
    """A pattern over commands, paths or hosts, and the verdict on what matches it."""

    pattern: str  # as written
    verdict: RuleVerdict
    reason: str
    confine: bool  # False runs what it allows outside the sandbox
    source: str  # the file that holds it


class Variables(Record):
    """Patterns over the names of variables."""

    protected: tuple[str, ...]  # a line cannot set these
    exportable: tuple[str, ...]  # a line can pass only these to a program
    secret: tuple[str, ...]  # taken out of the inherited environment, and masked in logs
    dropped: tuple[str, ...]  # taken out of the inherited environment


class Policy(Record):
    name: str
    choice: str | None  # what --policy or ROSH_POLICY named
    files: tuple[str, ...]  # in the order in which they apply
    commands: Mapping[str, Entry]  # reads an entry's file when first asked for it
    rules: tuple[Rule, ...]  # the last match wins
    paths: tuple[Rule, ...]
    hosts: tuple[Rule, ...]
    project_rules: tuple[Rule, ...]  # applied separately, so that they can only refuse more
    project_paths: tuple[Rule, ...]
    # over paths outside the workspace; a path that matches none is allowed
    outside_workspace: tuple[Rule, ...]
    variables: Variables
    environment: Mapping[str, str]  # set for every line
    without_overlay: Mapping[str, str]  # set for a line that asks for an overlay, and has none
    caches: tuple[str, ...]  # the folders, beside the workspace, that an overlay covers
    limits: Mapping[LimitName, float]  # those that are set; the defaults follow the machine
    project_limits: Mapping[LimitName, float]  # kept separate, so that they can only lower a limit
    commands_that: Mapping[str, CommandKind]  # what some refused commands do, by their first words
    writes: Literal["refused", "scratch", "discarded", "draft"]
    notes: bool
    wrappers: Literal["judge", "ask"]
    sandbox: Literal["auto", "required", "off"]  # with ROSH_SANDBOX applied
    parser: Literal["auto", "both"]
    pty: Literal["auto", "always"]
    audit: Literal["on", "required", "off"]
    syslog: bool
    locked: bool
    approvers: str  # the group that answers a locked account's `ask`, or empty
    client_rules: tuple[Rule, ...] = ()  # from --tighten; applied separately, as a project's are
    client_paths: tuple[Rule, ...] = ()
    gaps: tuple[str, ...] = ()  # warnings: what a file means to refuse, and this policy does not
    opens_outside: bool = False  # the imported file would ask about a read outside the workspace

    @property
    def overlays(self) -> bool:
        """Whether a line that writes can run in an overlay, as under `dev` and `draft`."""
        return self.writes in ("discarded", "draft")
