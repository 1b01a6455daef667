"""A policy, with all its layers merged."""

from rosh.hints import Mapping, NamedTuple
from rosh.policy.entry import Entry


class Rule(NamedTuple):
    """A pattern over commands, paths or hosts, and the verdict on what matches it."""

    pattern: str  # as written
    verdict: str  # "allow", "ask" or "deny"; for a path also "secret"
    reason: str
    confine: bool
    source: str  # the file that holds it


class Variables(NamedTuple):
    """Patterns over the names of variables."""

    protected: tuple[str, ...]  # a line cannot set these
    exportable: tuple[str, ...]  # a line can pass only these to a program
    secret: tuple[str, ...]  # taken out of the inherited environment, and masked in logs
    dropped: tuple[str, ...]  # taken out of the inherited environment


class Policy(NamedTuple):
    name: str
    files: tuple[str, ...]  # in the order in which they apply
    commands: Mapping[str, Entry]  # reads an entry's file when first asked for it
    rules: tuple[Rule, ...]  # the last match wins
    paths: tuple[Rule, ...]
    hosts: tuple[Rule, ...]
    project_rules: tuple[Rule, ...]  # judged apart, so that they can only tighten
    project_paths: tuple[Rule, ...]
    outside_workspace: tuple[Rule, ...]  # over paths outside it; no match is an allow
    variables: Variables
    environment: Mapping[str, str]  # set for every line
    layers: tuple[str, ...]  # the folders, beside the workspace, that an overlay covers
    wrappers: str  # "judge" or "ask"
    sandbox: str  # "auto", "required" or "off", with ROSH_SANDBOX applied
    parser: str  # "auto" or "both"
    pty: str  # "auto" or "always"
    audit: str  # "on", "required" or "off"
    syslog: bool
    locked: bool


class PolicyError(Exception):
    """A policy or configuration that cannot be used. Its text names the file, place and fix."""
