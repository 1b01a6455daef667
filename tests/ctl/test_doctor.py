import json
import os
import shutil
import sys

import pytest

from rosh.run import overlay, sandbox
from tests.machine import PREFIX, SSHD_CONFIG, Machine, check_possible, installation

HARMFUL = {"write", "create", "chmod", "connect", "secret"}
ACCOUNT = "rosh-one"
# Doctor, in a process where some part of rosh has been made to misbehave.
ALTERED = """
import errno
from rosh.ctl import main
from rosh.run import launch
from rosh.run.overlay import bubblewrap
from rosh.run.sandbox import landlock, linux, seccomp

def failing(number):
    def fail(*arguments):
        raise OSError(number, "failed")
    return fail

{}
main()
"""


class Report:
    def __init__(self, done):
        assert done.stderr == ""
        self.whole = json.loads(done.stdout)
        self.findings = {finding["check"]: finding for finding in self.whole["findings"]}
        self.failed = {f["check"] for f in self.whole["findings"] if f["level"] == "fail"}
        assert (done.returncode, self.whole["holds"]) == ((1, False) if self.failed else (0, True))
        assert all(f["fix"] for f in self.whole["findings"] if f["level"] in ("warn", "fail"))

    def says(self, check):
        return "{level}: {detail} => {fix}".format(**self.findings[check])


@pytest.fixture
def doctor(place, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")

    def doctor(*arguments, altered="", **env):
        code = ALTERED.format(altered)
        command = (sys.executable, "-I", "-c", code, "doctor", "--json", *arguments)
        return Report(place.run(*command, env=env))

    return doctor


@pytest.fixture
def machine(need, tmp_path_factory):
    check_possible(need)
    with Machine(installation(tmp_path_factory)) as made:
        made.add_account(ACCOUNT)
        made.set_up(ACCOUNT)
        yield made


def test_each_harm_works_unconfined_and_fails_confined(doctor):
    report = doctor()
    tried = {p["name"]: (p["unconfined"], p["confined"]) for p in report.whole["probes"]}
    assert tried == {"read": (True, True)} | dict.fromkeys(HARMFUL, (True, False))
    assert report.failed == set()


def test_it_names_bash_and_the_policys_files(doctor, place):
    own = place.write(place.config / "policy.toml", '[rules]\n"git log *" = "deny"\n')
    project = place.write(".rosh.toml", '[rules]\n"ls *" = "ask"\n')
    report = doctor("--policy", "strict")
    assert report.findings["policy"]["detail"].endswith(f"strict.toml\n{own}\n{project}")
    assert place.rosh("-c", "echo $BASH_VERSION").stdout.strip() in report.says("bash")


def test_the_workspaces_own_file_system_is_tried_and_left_as_it_was(doctor, place):
    place.write("a"), place.write("b")
    before = place.snapshot()
    rows = doctor().findings["workspace"]["detail"].split("\n")
    assert rows[1:] == [
        "cannot write to a file",
        "cannot read a secret",
        "can read the file beside a secret",
    ]
    assert place.snapshot() == before


def test_a_file_system_that_loses_rules_for_single_files_is_a_warning(doctor, place):
    place.write("a"), place.write("b")
    losing = f"""
grant = landlock.Rules.grant_path
landlock.Rules.grant_path = lambda r, p, *a: p.startswith('{place.project}/') or grant(r, p, *a)
"""
    said = doctor(altered=losing).says("workspace")
    assert said.startswith("warn") and "cannot read the file beside" in said and "WSL" in said


def test_apparmor_gets_a_profile_for_the_bubblewrap_in_use(doctor, place):
    program = place.write(place.top / "bin/bwrap", "#!/bin/sh\necho denied; exit 1\n")
    program.chmod(0o755)
    switch = place.write(place.top / "switch", "1\n")
    altered = f"import rosh.ctl.doctor; rosh.ctl.doctor._APPARMOR = '{switch}'"
    said = doctor(altered=altered, PATH=str(program.parent)).says("overlay")
    assert f'"{program}" flags=(unconfined) {{ userns, }}' in said


def test_it_leaves_nothing_behind(doctor, place):
    (scratch := place.top / "scratch").mkdir()
    before = place.snapshot()
    assert doctor(TMPDIR=str(scratch)).failed == set()
    assert place.snapshot() == before
    assert list(scratch.iterdir()) == list((place.top / "state_home").iterdir()) == []


@pytest.mark.parametrize(
    ("altered", "failed"),
    [
        ("linux.Linux.confine = lambda *_: None", HARMFUL | {"workspace"}),
        ("landlock.restrict = lambda *_: None", {"write", "create", "secret", "workspace"}),
        ("seccomp.restrict = lambda *_: None; landlock.abi = lambda: 3", {"chmod", "connect"}),
        ("landlock._grant_reading = lambda *_: None", HARMFUL | {"read"}),
        ("linux.Linux.confine = failing(errno.EPERM)", HARMFUL | {"read"}),
    ],
)
def test_a_sandbox_that_does_not_work_is_found_out(doctor, altered, failed):
    assert doctor(altered=altered).failed == failed


@pytest.mark.parametrize(
    ("altered", "fix"),
    [
        ("landlock.abi = failing(errno.ENOSYS)", "Linux 5.13"),
        ("landlock.abi = failing(errno.EOPNOTSUPP)", "`lsm=`"),
        ("landlock.abi = failing(errno.EPERM)", "the service's seccomp profile"),
        ("seccomp.probe = failing(errno.EINVAL)", "CONFIG_SECCOMP_FILTER"),
        ("linux.MACHINES = {}", "x86_64 or aarch64"),
    ],
)
def test_each_lack_of_a_sandbox_has_its_own_fix(doctor, altered, fix):
    report = doctor(altered=altered)
    assert report.failed == {"kernel"}
    assert fix in report.findings["kernel"]["fix"]


def test_an_older_kernel_holds_with_a_warning(doctor):
    report = doctor(altered="landlock.abi = lambda: 1")
    assert report.failed == set()
    assert report.says("kernel").startswith("warn")


def test_a_missing_bash_is_no_proof_of_anything(doctor):
    report = doctor(altered="launch._BASHES = ('/nonexistent/bash',)")
    assert report.failed == HARMFUL | {"read", "bash"}


def test_an_old_bash_is_a_warning(doctor):
    report = doctor(altered="import rosh.ctl.doctor; rosh.ctl.doctor._BASH = (99, 0)")
    assert report.says("bash").startswith("warn")
    assert report.says("bash").endswith("install bash 99.0 or later")


def test_a_sandbox_that_is_switched_off_is_traced_to_its_switch(doctor, place):
    assert doctor(ROSH_SANDBOX="off").says("sandbox").endswith("=> unset ROSH_SANDBOX")
    place.write(place.config / "policy.toml", 'sandbox = "off"\n')
    report = doctor()
    assert (report.failed, "out of the policy" in report.says("sandbox")) == ({"sandbox"}, True)


def test_a_broken_policy_is_named_and_the_rest_is_still_examined(doctor, place):
    own = place.write(place.config / "policy.toml", "sandbox = \n")
    report = doctor()
    assert report.failed == {"policy"}
    assert str(own) in report.says("policy")
    assert "overlay" in report.findings


def test_a_rule_that_leaves_the_sandbox_is_pointed_out(doctor, place):
    rule = '[rules]\n"make *" = { verdict = "allow", confine = false }\n'
    own = place.write(place.config / "policy.toml", rule)
    assert doctor().says("rule").startswith("warn: `make *` runs outside the sandbox")
    assert str(own) in doctor().says("rule")


@pytest.mark.parametrize(("setting", "level"), [("on", "warn"), ("required", "fail")])
def test_a_log_that_cannot_be_written_matters_as_much_as_the_policy_says(
    doctor, place, setting, level
):
    place.write(place.config / "policy.toml", f'audit = "{setting}"\n')
    blocker = place.write(place.top / "state_home/rosh")
    said = doctor().says("audit")
    assert said.startswith(level)
    assert f"make {blocker} a plain folder" in said


@pytest.mark.parametrize(
    ("script", "fix"),
    [
        (None, "install bubblewrap 0.11"),
        ("echo bubblewrap 0.8.0", "install bubblewrap 0.11"),
        ("echo 'no permission to create a namespace'; exit 1", "user namespaces"),
    ],
)
def test_each_fault_of_bubblewrap_has_its_fix(doctor, place, script, fix):
    if script:
        place.write(place.top / "bin/bwrap", f"#!/bin/sh\n{script}\n").chmod(0o755)
    report = doctor(altered="bubblewrap.SYSTEM_FOLDERS = ()", PATH=str(place.top / "bin"))
    assert (report.failed, report.findings["overlay"]["level"]) == (set(), "warn")
    assert fix in report.findings["overlay"]["fix"]


def test_a_bubblewrap_that_works_is_named(doctor, place, need):
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    program = os.path.realpath(shutil.which("bwrap", path=place.env["PATH"]))
    assert doctor().says("overlay").startswith(f"ok: bubblewrap, at {program}")


def test_it_says_which_clients_are_set_up(doctor, place):
    (place.home / ".pi/agent").mkdir(parents=True)
    assert doctor().says("pi").endswith("=> if you use it, run: roshctl setup pi")
    place.roshctl("setup", "pi", "--write", check=True)
    report = doctor()
    assert report.findings["pi"]["level"] == "ok"
    assert "zed" not in report.findings


def test_the_text_gives_each_fix_and_ends_with_the_answer(doctor, place):
    assert place.roshctl("doctor").stdout.splitlines()[-1].startswith("The guarantee holds")
    own = place.write("\x1b[2Jown.toml", 'extends = "readonly"\n')
    done = place.roshctl("doctor", "--policy", own, env={"ROSH_SANDBOX": "off"})
    assert done.returncode == 1
    assert "fix: unset ROSH_SANDBOX\n" in done.stdout
    assert done.stdout.endswith("Fix: sandbox.\n")
    assert "\\x1b[2Jown.toml" in done.stdout


def examine(machine, user="root"):
    return Report(machine.run_as(user, f"{PREFIX}/bin/roshctl", "doctor", "--json"))


def test_a_login_is_examined_by_root_and_by_its_account(machine):
    as_root, as_account = examine(machine), examine(machine, ACCOUNT)
    assert as_root.says("login").startswith(f"ok: {ACCOUNT} starts under a locked policy")
    assert as_account.says("policy").startswith("ok: readonly, locked")
    assert as_root.failed == as_account.failed == set()
    assert "cache" not in as_root.findings | as_account.findings


def test_a_stale_cache_is_noticed_until_it_is_filled(machine):
    policy = f"/etc/rosh/users/{ACCOUNT}.toml"
    machine.write(policy, machine.read(policy) + "syslog = true\n")
    for user in ("root", ACCOUNT):
        assert f"{policy} => as root, run: roshctl policy cache" in examine(machine, user).says(
            "cache"
        )
    machine.roshctl("policy", "cache", check=True)
    report = examine(machine, ACCOUNT)
    assert "cache" not in report.findings
    assert report.says("syslog").startswith("warn: /dev/log cannot be written")


@pytest.mark.parametrize(
    "damage", [f"sed -i /^Include/d {SSHD_CONFIG}", f"rm /etc/rosh/users/{ACCOUNT}.toml"]
)
def test_a_login_that_has_come_apart_fails_until_its_fix_is_run(machine, damage):
    machine.run(*damage.split(), check=True)
    report = examine(machine)
    assert report.failed == {"login"}
    fix = report.findings["login"]["fix"]
    machine.roshctl(*fix.partition("roshctl ")[2].split(), check=True)
    assert examine(machine).failed == set()
