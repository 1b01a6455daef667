"""`roshctl setup login`, on a throwaway machine. tests/test_ssh.py logs in to the result."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rosh.ctl.login import sshd
from tests.machine import (
    CHECKOUT,
    PREFIX,
    SHELL,
    SSHD_CONFIG,
    Machine,
    check_possible,
    installation,
)

ONE, TWO = "rosh-one", "rosh-two"
POLICY = f"/etc/rosh/users/{ONE}.toml"


@pytest.fixture
def machine(need, tmp_path_factory):
    check_possible(need)
    with Machine(installation(tmp_path_factory)) as made:
        made.add_account(ONE)
        yield made


def state(machine):
    """All that a setup may change."""
    files = {name: machine.read(name) for name in ("/etc/passwd", "/etc/shells")}
    return files, machine.contents("/etc/ssh", "/etc/rosh"), machine.path("/etc/rosh").exists()


def refused(machine, *arguments, **options):
    """The message of a run that must fail and change nothing."""
    before = state(machine)
    done = machine.roshctl("setup", "login", *arguments, **options)
    assert (done.returncode, state(machine)) == (2, before)
    return done.stderr


def undo(machine, name):
    return machine.roshctl("setup", "login", name, "--undo", check=True).stdout


def test_without_write_the_changes_are_only_shown(machine):
    before = state(machine)
    shown = machine.roshctl("setup", "login", ONE, check=True).stdout
    assert state(machine) == before
    for part in (f"+{SHELL}", "+locked = true", f"+Match User {ONE}", f"--shell {SHELL} {ONE}"):
        assert part in shown
    assert machine.run_as(ONE, f"{PREFIX}/bin/roshctl", "setup", "login", ONE).stdout == shown
    assert machine.set_up(ONE).stdout.startswith(shown.rpartition("\nNothing was changed")[0])


def test_the_account_gets_rosh_under_a_lock_that_is_its_alone(machine):
    machine.add_account(TWO)
    assert "reload sshd" in machine.set_up(ONE).stdout
    assert machine.shell_of(ONE) == SHELL
    assert SHELL in machine.read("/etc/shells").splitlines()
    assert machine.run("su", "-", ONE, "-c", "pwd").stdout == f"/home/{ONE}\n"
    assert machine.run("su", "-", ONE, "-c", "touch made").returncode == 126
    listing = (f"{PREFIX}/bin/roshctl", "policy", "list")
    assert "(locked)" in machine.run_as(ONE, *listing).stdout
    assert "(locked)" not in machine.run_as(TWO, *listing, check=True).stdout


def test_help_without_a_terminal_is_roshs_own(machine):
    machine.set_up(ONE)
    assert "The policy " in machine.run("su", "-", ONE, "-c", "help").stdout
    assert "sort sorts lines" in machine.run("su", "-", ONE, "-c", "help sort").stdout
    assert "lets these run" not in machine.run("su", "-", ONE, "-c", "help >x").stdout


def test_a_strict_umask_does_not_shut_the_account_out(machine):
    machine.roshctl("setup", "login", ONE, "--write", umask=0o077, check=True)
    assert machine.run("su", "-", ONE, "-c", "echo in").stdout == "in\n"


def test_a_line_uses_roots_cache_and_makes_none_of_its_own(machine):
    machine.set_up(ONE)
    python = (f"{PREFIX}/bin/python3", "-I", "-X", "importtime")
    line = (*python, "-c", "from rosh.login import main; main()", "-c", "ls | head -1")
    assert "tomllib" not in machine.run_as(ONE, *line, check=True).stderr
    machine.run("rm", "-r", "/etc/rosh/cache", check=True)
    assert "tomllib" in machine.run_as(ONE, *line, check=True).stderr
    assert not machine.path(f"/home/{ONE}/.cache").exists()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_undo_puts_back_every_byte(machine, ending):
    config = machine.read(SSHD_CONFIG) + "# für Gäste\nMatch Group guests\n  X11Forwarding yes"
    machine.write(SSHD_CONFIG, config.replace("\n", ending), mode="600")
    before = state(machine)
    machine.set_up(ONE, "--downloads", "--syslog")
    assert state(machine) != before
    undo(machine, ONE)
    assert state(machine) == before


def test_a_second_run_changes_only_what_its_options_say(machine):
    machine.set_up(ONE)
    first = state(machine)
    assert "reload" not in machine.set_up(ONE).stdout
    assert state(machine) == first
    machine.set_up(ONE, "--downloads")
    assert "downloads" in machine.read(POLICY)
    machine.set_up(ONE)
    assert "downloads" not in machine.read(POLICY)
    undo(machine, ONE)
    assert machine.shell_of(ONE) == "/bin/bash"


def test_two_accounts_are_set_up_at_once_and_undone_apart(machine):
    machine.add_account(TWO)
    before = state(machine)
    with ThreadPoolExecutor() as pool:
        list(pool.map(machine.set_up, (ONE, TWO)))
    assert machine.read(SSHD_CONFIG).count("Include") == 2
    undo(machine, ONE)
    assert machine.run("su", "-", TWO, "-c", "touch made").returncode == 126
    assert machine.read(SSHD_CONFIG).startswith(f"Include /etc/rosh/login/{TWO}.conf\nListen")
    undo(machine, TWO)
    assert state(machine) == before


def test_an_account_that_was_deleted_can_still_be_undone(machine):
    machine.set_up(ONE)
    machine.run("userdel", ONE, check=True)
    undo(machine, ONE)
    assert not machine.path("/etc/rosh").exists()


def test_an_undo_gives_no_shell_when_nothing_says_what_it_was(machine):
    machine.set_up(ONE)
    machine.run("rm", f"/etc/rosh/login/{ONE}.json", check=True)
    machine.set_up(ONE)
    undo(machine, ONE)
    assert machine.shell_of(ONE) == "/bin/false"


def test_an_administrators_own_policy_is_kept(machine):
    own = 'extends = "strict"\nlocked = true\n'
    machine.write(POLICY, own)
    assert "holds your own settings" in refused(machine, ONE, "--write", "--downloads")
    machine.set_up(ONE)
    assert "policy: strict" in machine.run("su", "-", ONE, "-c", "echo").stderr
    assert "was kept" in undo(machine, ONE)
    assert machine.read(POLICY) == own


@pytest.mark.parametrize(
    ("text", "cause"),
    [('extends = "readonly"\n', "needs `locked = true`"), ("locked = maybe\n", POLICY)],
)
def test_a_policy_that_does_not_lock_stops_the_setup(machine, text, cause):
    machine.write(POLICY, text)
    done = machine.roshctl("setup", "login", ONE, "--write")
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert machine.shell_of(ONE) == "/bin/bash"
    assert not machine.path("/etc/rosh/login").exists()


def test_a_failure_at_the_last_step_takes_back_all_the_others(machine):
    machine.write("/srv/usermod", "#!/bin/sh\necho 'cannot lock' >&2; exit 1\n", mode="755")
    machine.run("sh", "-c", 'mount --bind /srv/usermod "$(command -v usermod)"', check=True)
    assert "cannot lock\nThe changes above were not made." in refused(machine, ONE, "--write")


def test_an_account_without_a_home_gets_in_and_is_given_none(machine):
    machine.run("rm", "-r", f"/home/{ONE}", check=True)
    assert "audit.jsonl cannot be written" in machine.set_up(ONE).stdout
    assert machine.run("su", "-", ONE, "-c", "echo in").stdout == "in\n"
    assert not machine.path(f"/home/{ONE}").exists()


def test_a_syslog_that_does_not_listen_is_pointed_out(machine):
    assert "/dev/log cannot be written" in machine.set_up(ONE, "--syslog").stdout


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("NoSuchSetting yes", "sshd would not start"),
        ("ForceCommand /usr/bin/second-factor", "forces the command `/usr/bin/second-factor`"),
        (f"Match User {ONE}\nChrootDirectory /srv", "ChrootDirectory"),
    ],
)
def test_an_sshd_that_has_other_plans_is_left_alone(machine, added, cause):
    machine.write(SSHD_CONFIG, f"{machine.read(SSHD_CONFIG)}{added}\n")
    assert cause in refused(machine, ONE, "--write")


def test_an_sshd_that_has_never_run_is_not_blamed_on_its_configuration(machine):
    machine.run("rmdir", "/run/sshd", check=True)
    said = refused(machine, ONE)
    machine.run("mkdir", "/run/sshd", check=True)
    assert "hint: start sshd, or run: mkdir /run/sshd" in said


def test_a_block_that_has_been_overridden_is_noticed(machine):
    machine.set_up(ONE)
    machine.write(SSHD_CONFIG, "Match all\nDisableForwarding no\n" + machine.read(SSHD_CONFIG))
    assert "`DisableForwarding no`" in refused(machine, ONE, "--write")


def test_another_sshd_or_none_can_be_named(machine):
    usual = machine.read(SSHD_CONFIG)
    assert "does not exist" in refused(machine, ONE, "--write", "--sshd-config", "second")
    machine.set_up(ONE, "--no-sshd")
    machine.write("/srv/admin/second", usual)
    machine.set_up(ONE, "--sshd-config", "second")
    assert machine.read("/srv/admin/second").startswith("Include")
    assert "run --undo first" in refused(machine, ONE, "--write", "--no-sshd")
    undo(machine, ONE)
    assert machine.read("/srv/admin/second") == machine.read(SSHD_CONFIG) == usual


def test_the_wrong_account_or_caller_is_refused(machine):
    uid = machine.run("id", "-u", ONE).stdout.strip()
    machine.run("useradd", "--non-unique", "--uid", uid, TWO, check=True)
    assert "is root" in refused(machine, "root", "--write")
    assert "useradd -m rosh-none" in refused(machine, "rosh-none", "--write")
    assert "shares its uid" in refused(machine, TWO, "--write")
    assert "your own account" in refused(machine, ONE, "--write", env={"SUDO_UID": uid})
    assert "is not set up" in refused(machine, ONE, "--undo")
    assert "takes everything back" in refused(machine, ONE, "--undo", "--downloads")
    done = machine.run_as(ONE, f"{PREFIX}/bin/roshctl", "setup", "login", ONE, "--write")
    assert (done.returncode, "only root" in done.stderr) == (2, True)


@pytest.mark.parametrize("text", ["", "[]", '{"shell": 1, "sshd_config": null}'])
def test_a_damaged_record_is_named(machine, text):
    machine.write(f"/etc/rosh/login/{ONE}.json", text)
    assert f"{ONE}.json is damaged" in refused(machine, ONE, "--undo")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("chmod 700 .", "cannot run rosh"),
        ("chmod 700 lib/*/site-packages/prompt_toolkit", "cannot run rosh"),
        ("chmod 666 lib/*/site-packages/rosh/login.py", "rosh/login.py, and so replace rosh"),
        (f"chown {ONE} lib && chmod 555 lib", "/lib, and so replace rosh"),
    ],
)
def test_an_installation_that_the_account_cannot_run_or_could_replace_is_refused(
    machine, spoil, cause
):
    copy = f"cp -a {PREFIX} /srv/copy && mount --bind /srv/copy {PREFIX} && cd {PREFIX}"
    machine.run("sh", "-c", f"{copy} && {spoil}", check=True)
    assert cause in refused(machine, ONE, "--write")


@pytest.mark.parametrize("name", ["../root", "a b", "*", "a,root", "!a", "a\nMatch all", ""])
def test_a_name_cannot_be_a_path_or_a_pattern(place, name):
    done = place.roshctl("setup", "login", name)
    assert (done.returncode, done.stdout) == (2, "")
    assert "is not a plain account name" in done.stderr


def test_only_the_accounts_own_include_is_taken_out():
    config = "Include /a.conf.old\n  Include /a.conf  # moved\n#Include /a.conf\n"
    assert sshd.including(config, "/a.conf") == config
    assert sshd.excluding(config, "/a.conf") == "Include /a.conf.old\n#Include /a.conf\n"


@pytest.mark.parametrize("variable", ["PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__"])
@pytest.mark.parametrize("command", ["rosh", "roshctl"])
def test_no_variable_gives_a_launcher_another_environments_modules(place, command, variable):
    for name in ("own", "other"):
        venv = place.top / name
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        [packages] = venv.glob("lib/*/site-packages")
        place.write(packages / "rosh/__init__.py", f"print({name!r}); raise SystemExit")
    launcher = shutil.copy(CHECKOUT / "bin" / command, place.top / "own/bin")
    (place.top / "link").symlink_to(launcher)
    for path in (launcher, place.top / "link"):
        assert place.run(path, env={variable: f"{venv}/bin/python3"}).stdout == "own\n"


def test_the_policy_and_the_approvers_are_chosen_and_can_be_changed_again(machine):
    assert "there is no group" in refused(machine, ONE, "--write", "--approvers", "rosh-none")
    machine.set_up(ONE, "--policy", "ops", "--approvers", "users")
    assert {'extends = ["ops", "login"]', 'approvers = "users"'} <= set(
        machine.read(POLICY).splitlines()
    )
    check = (f"{PREFIX}/bin/roshctl", "check", "kubectl get pods")
    assert machine.run_as(ONE, *check).returncode == 0
    machine.set_up(ONE)
    assert machine.run_as(ONE, *check).returncode != 0
    assert "approvers" not in machine.read(POLICY)


def test_the_groups_that_logs_need_are_named_until_the_account_has_them(machine):
    advice = machine.set_up(ONE).stdout.splitlines()[-1].rpartition(": ")[2]
    assert advice.startswith("usermod -aG adm")
    machine.run(*advice.split(), check=True)
    assert "usermod -aG" not in machine.set_up(ONE).stdout


@pytest.mark.parametrize("match", ["LocalPort 2222", "LocalAddress 127.0.0.1 LocalPort 2222"])
def test_a_match_on_sshds_own_port_is_valid_and_is_looked_into(machine, match):
    config = f"Port 22\nPort 2222\n{machine.read(SSHD_CONFIG)}Match {match}\n"
    machine.write(SSHD_CONFIG, config + "ChrootDirectory /srv\n")
    assert "ChrootDirectory" in refused(machine, ONE, "--write")
    machine.write(SSHD_CONFIG, config + "AllowTcpForwarding yes\n")
    machine.set_up(ONE)
