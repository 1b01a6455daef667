import os

import pytest

from rosh.base.errors import PolicyError
from tests.policy.matching import command_rule, path_rule


@pytest.mark.parametrize(
    "text",
    [
        'sandbox = "off"',
        'sandbox = "auto"',
        'wrappers = "judge"',
        'parser = "auto"',
        'audit = "off"',
        "syslog = false",
        "locked = false",
        'catalogue = "."',
        'extends = "other.toml"',
        'outside_workspace = "allow"',
        'outside_workspace = { "*" = "allow" }',
        'rules."make *" = { verdict = "allow", confine = false }',
        'hosts."*" = "allow"',
        'hosts."*" = "ask"',
        'variables.exportable = ["*"]',
        'variables.dropped = ["HOME"]',
        'variables.secret = ["HOME"]',
        'environment.PAGER = "sh"',
        'commands.rm.refuse = ""',
    ],
)
def test_a_key_that_could_loosen_is_an_error(files, text):
    files.project("format = 1\n" + text)
    with pytest.raises(PolicyError, match=r"\.rosh\.toml:2: .*can only tighten"):
        files.load()


def test_its_rules_are_kept_apart_from_the_users(files):
    before = files.load()
    files.project('[rules]\n"*" = "allow"\n[paths]\n"*" = "allow"')
    after = files.load()
    assert (after.rules, after.paths) == (before.rules, before.paths)
    assert len(after.project_rules) == len(after.project_paths) == 1


def test_it_tightens_settings_even_against_the_variable(files):
    files.project('sandbox = "required"\nwrappers = "ask"\nparser = "both"\nhosts."*" = "deny"')
    policy = files.load(ROSH_SANDBOX="off")
    assert (policy.sandbox, policy.wrappers, policy.parser) == ("required", "ask", "both")
    assert policy.hosts[-1].verdict == "deny"


def test_its_ask_outside_the_workspace_does_not_soften_a_deny(files):
    files.user('[outside_workspace]\n"/a/*" = "deny"\n"/a/b" = "allow"')
    files.project('outside_workspace = "ask"')
    rules = files.load().outside_workspace
    verdicts = [path_rule(rules, path, None).verdict for path in ("/a/a", "/a/b", "/c")]
    assert verdicts == ["deny", "ask", "ask"]


def test_it_can_extend_strict_without_gaining_its_allows(files):
    files.user('[rules]\n"cat *" = "deny"')
    files.project('extends = "strict"')
    policy = files.load()
    assert command_rule(policy.rules, "cat a").verdict == "deny"
    assert command_rule(policy.project_rules, "sort a").verdict == "ask"


def test_a_link_to_a_secret_is_not_read(files):
    secret = files.other("credentials", 'hunter2 = "hunter2"')
    (files.place.project / ".rosh.toml").symlink_to(secret)
    with pytest.raises(PolicyError, match="is a symbolic link") as raised:
        files.load()
    assert "hunter2" not in str(raised.value)


def test_a_pipe_is_refused_without_waiting(files):
    os.mkfifo(files.place.project / ".rosh.toml")
    with pytest.raises(PolicyError, match="pipe or device"):
        files.load()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#\n" * 40_000, "larger than 64 KiB"),
        ("a." * 30_000 + "a = 1", "longer than 1000 bytes"),
        ("a = " + "[\n" * 30_000, "nested too deeply"),
    ],
    ids=["large", "dotted", "deep"],
)
def test_a_file_made_to_exhaust_the_parser_is_an_error(files, text, message):
    files.project(text)
    with pytest.raises(PolicyError, match=message):
        files.load()


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("rm a", "ask"),
        ("cat .env", "deny"),
        ("wc a", "deny"),
        ("git log", "allow"),
        ("git show", "deny"),
    ],
)
def test_a_project_policy_cannot_loosen_the_users(files, line, verdict):
    files.user('[rules]\n"wc *" = "deny"\n[paths]\n".env" = "deny"')
    files.project(
        '[rules]\n"*" = "allow"\n"git *" = "deny"\n"git log *" = "allow"\n[paths]\n"*" = "allow"'
    )
    shell = files.place.shell()
    shell.assume(no_sandbox=None)
    assert shell.check(line).verdict == verdict


@pytest.mark.parametrize("text", ['prefix_rule(["ls"])', '{"permissions": {}}'])
def test_it_is_never_read_as_another_tools_file(files, text):
    files.project(text)
    with pytest.raises(PolicyError, match=r"\.rosh\.toml:1: not valid TOML"):
        files.load()
