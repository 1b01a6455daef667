import os
import pwd
from pathlib import Path

import pytest

from rosh.base.errors import PolicyError
from rosh.policy import layers
from rosh.policy.stack import Stack
from tests.policy.matching import command_rule, path_rule

LOCKED = 'locked = true\nsandbox = "required"\n[rules]\n"cat *" = "deny"\n'
LOOSE = 'sandbox = "off"\n[rules]\n"*" = "allow"\n[paths]\n"*" = "allow"\n'


def names(policy):
    return [Path(file).name for file in policy.files]


def test_layers_apply_in_order_and_each_rule_knows_its_file(files):
    paths = [write('[rules]\n"x *" = "ask"') for write in (files.system, files.account, files.user)]
    project = files.project('[rules]\n"x *" = "deny"')
    policy = files.load()
    assert policy.files[1:] == tuple(map(str, [*paths, project]))
    assert [rule.source for rule in policy.rules[-3:]] == list(map(str, paths))
    assert [rule.source for rule in policy.project_rules] == [str(project)]


def test_later_settings_win_and_lists_of_variables_add_up(files):
    shipped = files.load().variables.secret
    files.system('pty = "always"\naudit = "off"\n[variables]\nsecret = ["A"]')
    files.user('audit = "required"\n[variables]\nsecret = ["B"]\n[environment]\nTZ = "UTC"')
    policy = files.load()
    assert (policy.pty, policy.audit, policy.environment["TZ"]) == ("always", "required", "UTC")
    assert policy.variables.secret == (*shipped, "A", "B")


def test_the_flag_wins_over_the_variable(files):
    assert files.load(ROSH_POLICY="strict").name == "strict"
    assert files.load("readonly", ROSH_POLICY="strict").name == "readonly"
    assert files.load(ROSH_POLICY="").name == "readonly"


def test_a_layer_that_extends_readonly_does_not_undo_strict(files):
    files.user('extends = "readonly"')
    policy = files.load("strict")
    assert names(policy) == ["readonly.toml", "strict.toml", "policy.toml"]
    assert (policy.wrappers, command_rule(policy.rules, "sort a").verdict) == ("ask", "ask")


@pytest.mark.parametrize(
    ("extends", "name"),
    [(["dev", "ops"], "dev+ops"), (["readonly", "draft"], "draft"), (["docker"], "readonly")],
)
def test_a_policy_is_named_for_each_base_that_no_other_extends(files, extends, name):
    files.user(f"extends = {extends}")
    assert files.load().name == name


def test_a_layer_picks_the_base_unless_one_is_chosen(files):
    files.user('extends = "strict"')
    assert (files.load().name, files.load().wrappers) == ("strict", "ask")
    assert names(files.load("readonly")) == ["readonly.toml", "policy.toml"]


def test_a_file_that_stands_alone_describes_nothing_but_keeps_the_defaults_guards(files):
    default = files.load()
    files.user('extends = "readonly"')
    policy = files.load(files.other("alone.toml", '[rules]\n"ls *" = "allow"'))
    assert not policy.commands
    assert policy.paths == default.paths != ()
    assert policy.variables.protected == default.variables.protected != ()


def test_a_file_extended_twice_is_applied_once(files):
    files.other("common.toml", "")
    files.other("sub/a.toml", 'extends = "../common.toml"')
    files.other("b.toml", 'extends = "common.toml"')
    top = files.other("top.toml", 'extends = ["sub/a.toml", "b.toml"]')
    assert names(files.load(top)) == ["common.toml", "a.toml", "b.toml", "top.toml"]


def test_a_linked_file_extends_what_is_beside_its_target(files):
    files.other("more.toml", 'pty = "always"')
    files.place.config.mkdir()
    (files.place.config / "policy.toml").symlink_to(files.other("p.toml", 'extends = "more.toml"'))
    assert files.load().pty == "always"


def test_a_bare_name_is_never_a_file_in_the_current_folder(files, monkeypatch):
    monkeypatch.chdir(files.place.write("strict", LOOSE).parent)
    files.place.write("strict.toml", LOOSE)
    assert files.load("strict").sandbox == "auto"


def test_the_sandbox_variable_applies_and_is_checked(files):
    assert files.load(ROSH_SANDBOX="off").sandbox == "off"
    with pytest.raises(PolicyError, match="auto, required or off"):
        files.load(ROSH_SANDBOX="of")


def test_no_file_flag_or_variable_loosens_a_locked_policy(files):
    files.system(LOCKED)
    before = files.load()
    loose = files.other("rosh/policy.toml", LOOSE)
    files.user(LOOSE)
    files.project("not even TOML")
    variables = {
        "ROSH_POLICY": str(loose),
        "ROSH_SANDBOX": "off",
        "XDG_CONFIG_HOME": str(loose.parents[1]),
        "HOME": str(loose.parents[1]),
    }
    after = files.load(loose, **variables)
    assert after._replace(commands={}) == before._replace(commands={})
    assert (after.locked, after.sandbox) == (True, "required")
    assert command_rule(after.rules, "cat a").verdict == "deny"


def test_home_cannot_move_a_locked_policys_secrets(files):
    files.system('locked = true\n[paths]\n"~/private/*" = "deny"')
    real = pwd.getpwuid(os.getuid()).pw_dir
    assert path_rule(files.load(HOME="/x").paths, f"{real}/private/a", "/x").verdict == "deny"


def test_a_locked_policy_neither_reads_nor_writes_the_accounts_cache(files):
    cache = Path(files.place.env["XDG_CACHE_HOME"])
    files.system(LOCKED)
    assert files.load().commands["cat"].summary
    assert not list(cache.iterdir())
    stack = Stack(None, files.place.env, str(files.place.project))
    assert {layer.cache.folder for layer in stack.layers} == {str(files.etc / "cache")}


def test_root_can_fill_a_cache_that_never_outlives_an_edit(files, monkeypatch):
    files.system(LOCKED)
    assert layers.fill_system_cache() > 100
    with monkeypatch.context() as patch:
        patch.delattr("rosh.policy.validation.checked_toml")
        assert files.load().commands["sort"].options["-o"].roles == ("OUTPUT",)
    files.system(LOCKED.replace("cat", "tac"))
    assert files.load().rules[-1].pattern == "tac *"


def test_the_account_comes_from_the_uid(files):
    files.account(LOCKED)
    files.system("", "users/someone.toml")
    assert files.load(USER="someone", LOGNAME="someone").locked


def test_an_accounts_file_can_lift_the_machines_lock(files):
    files.system(LOCKED)
    files.account("locked = false")
    assert not files.load().locked


def test_a_lock_holds_through_extends(files):
    files.system(LOCKED, "common.toml")
    files.system('extends = ["strict", "common.toml"]')
    policy = files.load("readonly")
    assert (policy.locked, policy.name) == (True, "strict")


def test_a_users_lock_is_an_error_and_not_a_false_comfort(files):
    files.user("locked = true")
    with pytest.raises(PolicyError, match=r"policy\.toml:1: only a system file can lock"):
        files.load()


@pytest.mark.parametrize("bit", [0o020, 0o002])
@pytest.mark.parametrize(
    "name", ["policy.toml", "common.toml", ".", "..", "users", "commands", "commands/x.toml"]
)
def test_a_system_file_or_folder_that_others_can_write_is_fatal(files, name, bit):
    files.system('extends = "common.toml"\ncatalogue = "commands"')
    for empty in ("common.toml", "users/someone.toml", "commands/x.toml"):
        files.system("", empty)
    assert "x" in files.load().commands
    weak = files.etc / name
    weak.chmod(weak.stat().st_mode | bit)
    with pytest.raises(PolicyError, match="others than root can write"):
        files.load().commands["x"]


def test_a_system_file_that_links_into_an_open_folder_is_fatal(files):
    target = files.other("policy.toml", LOCKED)
    files.etc.mkdir()
    (files.etc / "policy.toml").symlink_to(target)
    assert files.load().locked
    target.parent.chmod(0o777)
    with pytest.raises(PolicyError, match="others than root can write"):
        files.load()


def test_a_system_file_that_an_account_owns_is_fatal(files, monkeypatch):
    path = files.system(LOCKED)
    monkeypatch.setattr(layers, "ADMINISTRATOR", 0)
    if os.getuid() == 0:
        os.chown(path, 12345, -1)
    with pytest.raises(PolicyError, match="others than root can write"):
        files.load()


@pytest.mark.parametrize("layer", ["system", "user"])
@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("gone", path)])
def test_an_unreadable_layer_is_an_error(files, layer, make):
    path = getattr(files, layer)("")
    path.unlink()
    make(path)
    with pytest.raises(PolicyError, match=str(path)):
        files.load()
