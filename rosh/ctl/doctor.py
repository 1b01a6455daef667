"""`roshctl doctor`: what is enforced here, and how to fix what is not."""

import argparse
import json
import os
import shlex
import stat
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from rosh import audit, clients
from rosh.base import process
from rosh.base.errors import PolicyError, RunError, UsageError
from rosh.base.text import escape
from rosh.core.environment import cleaned, find_workspace
from rosh.ctl import login
from rosh.policy import layers, load
from rosh.policy.files import Cache, Key, read_toml
from rosh.policy.model import Policy, Table
from rosh.run import overlay, probe, sandbox
from rosh.run.launch import find_bash
from rosh.run.overlay import bubblewrap
from rosh.run.sandbox import landlock

if TYPE_CHECKING:
    from rosh.base.obstacles import ObstacleCode

_BASH = (5, 2)
_APPARMOR = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
_FIXES: "dict[ObstacleCode, str]" = {
    "system": "run rosh on Linux: in a container or a virtual machine, or in WSL 2 on Windows",
    "machine": "run rosh on x86_64 or aarch64, with a 64-bit Python",
    "no-landlock": "use Linux 5.13 or later, built with CONFIG_SECURITY_LANDLOCK; in a "
    "container, also allow the landlock_* system calls",
    "landlock-off": "add `landlock` to the kernel's `lsm=` boot parameter, and restart",
    "landlock-blocked": "allow the landlock_* system calls in the container's or the service's "
    "seccomp profile",
    "no-seccomp": "use a kernel built with CONFIG_SECCOMP_FILTER, and let rosh install a filter",
    "no-listener": "use Linux 5.14 or later, outside any other sandbox that answers system calls",
    "no-tracing": "set `kernel.yama.ptrace_scope` to 0 or 1, and allow process_vm_readv in the "
    "container's or the service's seccomp profile",
    "no-bubblewrap": "install bubblewrap 0.11 or later; where the distribution's is older, as on "
    "Ubuntu 22.04 and 24.04, Debian 12 and RHEL, conda-forge has one",
    "no-namespaces": "let bwrap use user namespaces: `sysctl user.max_user_namespaces` above 0, or "
    "a container that allows them, as Docker's default profile does not",
    "mount-inside": "start rosh in a copy of the project that has no mount inside it",
}


Level = Literal["ok", "note", "warn", "fail"]


class Finding(NamedTuple):
    check: str
    level: Level  # "fail" if the guarantee does not hold or no line can run
    detail: str
    fix: str | None = None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument("--policy", metavar="NAME|FILE", help="the policy to examine")
    parser.epilog = "The status is 0 if lines run and the kernel confines them, and otherwise 1."


def run(arguments: argparse.Namespace) -> int:
    attempts = probe.attempt_all()
    findings = [*_kernel(attempts), _bash()]
    findings += _surroundings(arguments.policy, process.environment())
    failed = list(dict.fromkeys(finding.check for finding in findings if finding.level == "fail"))
    if arguments.json:
        report = {
            "holds": not failed,
            "landlock_abi": None if sandbox.obstacle() else sandbox.system().level(),
            "probes": [attempt._asdict() for attempt in attempts],
            "findings": [finding._asdict() for finding in findings],
        }
        print(json.dumps(report, indent=2))
    else:
        _show(findings, failed)
    return 1 if failed else 0


def _show(findings: list[Finding], failed: list[str]) -> None:
    width = max(len(finding.check) for finding in findings)
    for check, level, detail, fix in findings:
        rows = [*detail.split("\n"), *([f"fix: {fix}"] if fix else [])]
        for number, row in enumerate(rows):
            lead = "" if number else f"{level:4}  {check}"
            print(f"{lead:{width + 8}}{escape(row)}")
    if failed:
        print(f"\nThe guarantee is not established here. Fix: {', '.join(failed)}.")
    else:
        print("\nThe guarantee holds: the kernel stops a confined line from changing anything.")


def _kernel(attempts: list[probe.Attempt]) -> Iterator[Finding]:
    if obstacle := sandbox.obstacle():
        detail = f"there is no sandbox, since {obstacle}\nonly the policy keeps a line from writing"
        yield Finding("kernel", "fail", detail, _FIXES[obstacle.code])
        return
    level = sandbox.system().level()
    detail = f"Linux {os.uname().release}, Landlock ABI {level}, seccomp"
    if level < landlock.SCOPE_ABI:
        detail += "\nbefore ABI 6, a line can signal its caller's process group"
        fix = "use Linux 6.12 or later, or start rosh in a process group of its own"
        yield Finding("kernel", "warn", detail, fix)
    else:
        yield Finding("kernel", "ok", detail)
    yield from map(_attempted, attempts)
    yield _supervisor()


def _supervisor() -> Finding:
    if obstacle := sandbox.system().supervisor_obstacle():
        detail = f"there is none, since {obstacle}\na computed path can read other secrets"
        return Finding("supervisor", "warn", detail, _FIXES[obstacle.code])
    return Finding("supervisor", "ok", "secrets can be hidden as a line opens them")


def _attempted(attempt: probe.Attempt) -> Finding:
    name, action = attempt.name, attempt.action
    if attempt.error or not attempt.unconfined:
        why = attempt.error or f"even an unconfined line cannot {action}"
        fix = "the probes need bash, chmod, /proc, a writable TMPDIR and a loopback that is up"
        return Finding(name, "fail", f"this could not be tested: {why}", fix)
    detail = f"a confined line {'can' if attempt.confined else 'cannot'} {action}"
    if attempt.confined == attempt.harmful:
        fix = "do not rely on rosh here; report this output, with `uname -a`, to its maintainers"
        return Finding(name, "fail", detail, fix)
    return Finding(name, "ok", detail + ("; an unconfined one can" if attempt.harmful else ""))


def _bash() -> Finding:
    try:
        path = find_bash()
        command = [path, "--norc", "-c", 'echo "$BASH_VERSION"']
        version = subprocess.check_output(command, env={}, stdin=subprocess.DEVNULL, text=True)
    except (RunError, OSError, subprocess.CalledProcessError) as error:
        fix = "install bash as /bin/bash" if sys.platform == "linux" else _FIXES["system"]
        return Finding("bash", "fail", str(error), fix)
    detail = f"{path}, version {version.strip()}"
    if tuple(map(int, version.split(".")[:2])) < _BASH:
        detail += "\nthe judge follows a later grammar, so this bash may read a line differently"
        return Finding("bash", "warn", detail, "install bash {}.{} or later".format(*_BASH))
    return Finding("bash", "ok", detail)


def _surroundings(choice: str | None, inherited: Mapping[str, str]) -> Iterator[Finding]:
    """What depends on the account, its environment and the folder."""
    folder = process.folder()
    workspace = find_workspace(folder, inherited.get("HOME"))
    path = inherited.get("PATH", "")
    try:
        policy = load(choice, inherited, workspace or folder)
    except PolicyError as error:
        yield _failure("policy", error, "correct what it names; until then no line runs")
    else:
        path = cleaned(inherited, policy, workspace)["PATH"]
        yield from _policy(policy, inherited)
        yield from _audit(policy, inherited)
    if workspace and not sandbox.obstacle():
        yield from _workspace(workspace)
    yield _overlay(path, workspace)
    yield from _clients(inherited)
    yield from _logins()


def _failure(check: str, error: Exception, fix: str) -> Finding:
    detail, _, hint = str(error).partition("\n  hint: ")
    return Finding(check, "fail", detail, hint or fix)


def _workspace(workspace: str) -> Iterator[Finding]:
    """Landlock ties its rules to inodes, which are not stable on some file systems, such as 9p."""
    tried = [a for a in probe.attempt_in(workspace) if a.unconfined and not a.error]
    if not tried:
        yield Finding("workspace", "note", f"nothing could be tried in {workspace}")
        return
    rows = [f"on the file system of {workspace}, a confined line"]
    rows += [f"{'can' if a.confined else 'cannot'} {a.action}" for a in tried]
    wrong = [a for a in tried if a.confined == a.harmful]
    if not wrong:
        yield Finding("workspace", "ok", "\n".join(rows))
        return
    level: Level = "fail" if any(a.harmful for a in wrong) else "warn"
    fix = "keep the project on a Linux file system: in WSL 2 outside /mnt, in Docker on a volume"
    yield Finding("workspace", level, "\n".join(rows), fix)


def _apparmor_fix(program: str) -> str | None:
    """Ubuntu gives user namespaces only to the programs, by path, that a profile names."""
    if not os.path.exists(_APPARMOR) or Path(_APPARMOR).read_text().strip() == "0":
        return None
    profile = f'abi <abi/4.0>, profile rosh-bwrap "{program}" flags=(unconfined) {{ userns, }}'
    return (
        f"AppArmor withholds user namespaces from {program}. As root, put `{profile}` in "
        "/etc/apparmor.d/rosh-bwrap, and run: apparmor_parser -r /etc/apparmor.d/rosh-bwrap"
    )


def _overlay(path: str, workspace: str | None) -> Finding:
    if program := bubblewrap.find(path, workspace):
        bubblewrap.forget(program, workspace)  # try it afresh, and trust no cached success
    if obstacle := overlay.obstacle(path, workspace):
        detail = f"{obstacle}\nwithout it there are no drafts, and `dev` can write only to TMPDIR"
        fix = _apparmor_fix(program) if program and obstacle.code == "no-namespaces" else None
        return Finding("overlay", "warn", detail, fix or _FIXES[obstacle.code])
    return Finding("overlay", "ok", f"bubblewrap, at {program}, can throw a build's writes away")


def _policy(policy: Policy, environment: Mapping[str, str]) -> Iterator[Finding]:
    title = f"{policy.name}{', locked' if policy.locked else ''}, from:"
    yield Finding("policy", "ok", "\n".join((title, *policy.files)))
    if policy.sandbox == "off":
        by_variable = not policy.locked and environment.get("ROSH_SANDBOX")
        fix = "unset ROSH_SANDBOX" if by_variable else 'take `sandbox = "off"` out of the policy'
        yield Finding("sandbox", "fail", "it is switched off, so no line is confined", fix)
    for rule in policy.rules:
        if rule.verdict == "allow" and not rule.confine:
            detail = f"`{rule.pattern}` runs outside the sandbox"
            fix = f"unless that is meant, take `confine = false` out of {rule.source}"
            yield Finding("rule", "warn", detail, fix)
    if policy.locked:
        yield from _cache(list(policy.files))


class _Misses(Cache):
    """The system's cache, noting each file that had to be parsed."""

    def __init__(self) -> None:
        super().__init__(layers.system_cache().folder, layers.ADMINISTRATOR)
        self.paths: list[str] = []

    def put(self, path: str, key: Key, table: Table) -> None:
        self.paths.append(path)


def _cache(paths: list[str]) -> Iterator[Finding]:
    misses = _Misses()
    for path in paths:
        read_toml(path, "policy", misses)
    if misses.paths:
        detail = "\n".join(["every line of a locked account parses these again:", *misses.paths])
        yield Finding("cache", "warn", detail, "as root, run: roshctl policy cache")


def _audit(policy: Policy, environment: Mapping[str, str]) -> Iterator[Finding]:
    if policy.audit == "off":
        yield Finding("audit", "note", "the policy switches the log off")
        return
    level: Level = "fail" if policy.audit == "required" else "warn"
    result = "; the policy requires it, so no line runs" if level == "fail" else ""
    path = audit.log_file(environment, policy.locked)
    if blocker := _blocker(path):
        fix = f"make {shlex.quote(blocker)} a plain {'file' if blocker == path else 'folder'}"
        detail = f"{path} cannot be written{result}"
        yield Finding("audit", level, detail, f"{fix} that this account can write")
    else:
        yield Finding("audit", "ok", f"{path} can be written")
    if policy.syslog and os.access(audit.SYSLOG, os.W_OK):
        yield Finding("syslog", "ok", f"records also go to {audit.SYSLOG}")
    elif policy.syslog:
        detail = f"{audit.SYSLOG} cannot be written{result}"
        yield Finding("syslog", level, detail, "start journald or a syslog daemon")


def _blocker(log: str) -> str | None:
    """The file or folder that keeps the log from being written. Nothing is added to the log."""
    if os.path.lexists(log):
        usable = stat.S_ISREG(os.lstat(log).st_mode) and os.access(log, os.R_OK | os.W_OK)
        return None if usable else log
    folder = log
    for _ in range(4):  # rosh makes three folders at most, and never the home
        if os.path.lexists(folder := os.path.dirname(folder)):
            break
    return None if os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK) else folder


def _clients(environment: Mapping[str, str]) -> Iterator[Finding]:
    for client, is_set_up, detail in clients.in_use(environment):
        if is_set_up:
            yield Finding(client, "ok", detail)
        else:
            yield Finding(client, "note", detail, f"if you use it, run: roshctl setup {client}")


def _logins() -> Iterator[Finding]:
    working = []
    for account in login.accounts.using(login.files.SHELL):
        name = account.pw_name
        if os.geteuid() != 0:
            yield Finding("login", "note", f"{name} logs in to rosh", "to examine it, run as root")
            continue
        try:
            config = login.check(account)
        except (UsageError, OSError) as error:
            fix = f"with the options that it had before, run: roshctl setup login {name} --write"
            yield _failure("login", error, fix)
        else:
            closed = f"{config} leaves it only its shell" if config else "sshd was left out"
            yield Finding("login", "ok", f"{name} starts under a locked policy; {closed}")
            working.append(login.files.policy_file(name))
    if working:
        yield from _cache([layers.default_file(), *filter(os.path.exists, working)])
