"""Rules for reading that are kept from line to line hide what fresh ones would."""

import os

import pytest

from rosh.run import sandbox
from rosh.run.permit import Restrictions
from rosh.run.sandbox import kept, landlock, linux
from tests.run.by_hand import run_by_hand


@pytest.fixture
def works(arena, monkeypatch):
    """Whether a line succeeds while `secret` is hidden."""
    monkeypatch.setattr(linux.Linux, "_kept", None)
    monkeypatch.setattr(kept, "_SETTLED", 0)
    monkeypatch.chdir(arena.work)
    for name in ("secret", "plain"):
        arena.write(name)

    def works(line, hidden="secret"):
        paths = frozenset([str(arena.work / hidden)])
        sandbox.system().expect(paths)
        assert linux.Linux._kept._rules
        return run_by_hand(line, arena.env, Restrictions(paths)).status == 0

    yield works
    sandbox.system().expect(frozenset())


@pytest.mark.parametrize("level", [1, 2, landlock.NEWEST_ABI])
def test_a_line_is_confined_as_with_fresh_rules(works, monkeypatch, level):
    monkeypatch.setattr(landlock, "NEWEST_ABI", level)
    assert works("true")  # makes the parent of the scratch folders
    assert works('cat plain && cd "$TMPDIR" && mkdir d && echo >f && mv f d && cat d/f')
    assert works('cd "$TMPDIR" && mkdir d && echo >f && ln f d') == (level >= 2)
    for line in ("cat secret", "echo >>plain", "mkdir new", "head -c1 /dev/ptmx"):
        assert not works(line)


def test_the_kept_layer_is_what_hides(works, monkeypatch):
    assert works("true")
    monkeypatch.setattr(landlock, "restrict", lambda confinement: None)
    assert works("echo >>plain") and not works("cat secret")


def test_the_rules_follow_each_change(works, arena):
    assert works("cat plain")
    arena.write("new")
    assert works("cat new")
    os.replace("plain", "secret")
    assert not works("cat secret")
    assert works("cat secret", hidden="new") and not works("cat new", hidden="new")


def test_rules_are_kept_only_while_nothing_has_changed_lately(arena):
    rules, level, old = kept.KeptRules(), landlock.abi(), frozenset(["/etc/passwd"])
    if not kept._basis(old):
        pytest.skip("/etc has just been changed")
    rules.renew(level, old)
    first = rules._rules
    rules.renew(level, old)
    assert first and rules._rules is first
    rules.renew(level, frozenset([str(arena.write("secret"))]))
    assert rules._rules is None
