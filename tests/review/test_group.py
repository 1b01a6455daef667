"""A locked account's lines, answered by a group: real accounts, a real sshd and real consoles."""

import contextlib
import json
import subprocess

import pytest

from tests.machine import PREFIX, SHELL, SSH, Machine, check_possible, installation
from tests.review.desk import KEYS
from tests.screen import Screen

GROUP, ASKER, FELLOW = "rosh-leads", "rosh-asker", "rosh-fellow"
ANN, BOB, OUTSIDER = "rosh-ann", "rosh-bob", "rosh-outsider"
ADVICE = f"ask a member of the group {GROUP} to open `roshctl approve`"
# Listens as a console does, and approves whatever comes until its input ends.
YES_MAN = """
import json, select, rosh, rosh.review.group
listener = rosh.review.group.listen()
print("listening", flush=True)
while 0 not in select.select([0, listener], [], [])[0]:
    with listener.accept()[0] as shell:
        try:
            shell.send(json.dumps({"version": rosh.__version__, "timeout": 9}).encode() + b"\\n")
            shell.makefile().readline()
            shell.send(b'{"approved": true}\\n')
        except OSError:
            pass
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Machine(installation(tmp_path_factory)) as host:
        host.run("groupadd", GROUP, check=True)
        for name in (ASKER, FELLOW, ANN, BOB, OUTSIDER):
            host.add_account(name)
        host.run("gpasswd", "-M", ",".join((ASKER, FELLOW, ANN, BOB)), GROUP, check=True)
        for name in (ASKER, FELLOW):
            host.set_up(name, "--approvers", GROUP)
        host.start_sshd()
        yield host


@pytest.fixture
def host(need, request):
    check_possible(need)
    host = request.getfixturevalue("running")
    host.run("rm", "-f", f"/home/{ASKER}/made", check=True)
    return host


@contextlib.contextmanager
def console(host, user):
    argv = [*host.enter, *SSH, "-t", f"{user}@host", f"{PREFIX}/bin/roshctl approve"]
    with Screen(argv, host.env, "/") as screen:
        screen.wait_for("Waiting for lines")
        yield screen
        screen.send("\x03")
        screen.wait_for_exit()


def ask(host, *screens, user=ASKER, line="touch made"):
    argv = [*host.enter, *SSH, f"{user}@host", line]
    shell = subprocess.Popen(
        argv, env=host.env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    for screen in screens:
        title = f"the account {user} (pid"
        screen.wait_until(lambda s=screen, t=title: t in s.text and KEYS in s.text, "the question")
    return shell


def answer(screen, shell, key):
    screen.send(key)
    screen.wait_until(lambda: shell.poll() is not None, "the shell's end")
    return shell.returncode, shell.communicate()[1]


def made(host):
    return host.path(f"/home/{ASKER}/made").exists()


def last_record(host):
    return json.loads(host.roshctl("log", "--user", ASKER, "--json", "-n1").stdout)


def test_a_member_approves_and_is_logged_and_the_other_console_lets_go(host):
    with console(host, ANN) as anns, console(host, BOB) as bobs:
        shell = ask(host, anns, bobs)
        assert f"with all of {ASKER}'s rights" in bobs.text
        status, said = answer(bobs, shell, "y")
        assert (status, said) == (0, f"rosh: waiting for {ANN} or {BOB} to approve this line\n")
        anns.wait_for("not run")
    assert host.run("stat", "-c%U", f"/home/{ASKER}/made").stdout == f"{ASKER}\n"
    assert last_record(host).items() >= {"verdict": "ask", "approver": BOB, "status": 0}.items()


def test_a_refusal_names_the_member_and_a_deny_is_put_to_nobody(host):
    with console(host, ANN) as screen:
        status, said = answer(screen, ask(host, screen), "n")
        assert (status, made(host)) == (126, False)
        assert f"at {ANN}'s console, the user refused it" in said
        assert last_record(host)["approver"] is None
        denied = host.ssh(ASKER, "sudo true")
        assert (denied.returncode, "waiting" in denied.stderr) == (126, False)
        assert "nobody can approve this" in denied.stderr


def test_always_holds_for_one_account_and_ends_with_the_membership(host):
    line = "cd / && touch /tmp/always"
    with console(host, ANN) as screen:
        assert answer(screen, ask(host, screen, line=line), "a")[0] == 0
        assert host.ssh(ASKER, line).returncode == 0
        assert answer(screen, ask(host, screen, user=FELLOW, line=line), "n")[0] == 126
        host.run("gpasswd", "-d", ANN, GROUP, check=True)
        assert host.ssh(ASKER, line).returncode == 126
        host.run("gpasswd", "-a", ANN, GROUP, check=True)


def test_with_no_console_the_refusal_and_why_say_whom_to_ask(host):
    done = host.ssh(ASKER, "touch made")
    assert (done.returncode, ADVICE in done.stderr) == (126, True)
    with Screen([*host.enter, *SSH, "-t", f"{ASKER}@host"], host.env, "/") as screen:
        for line, wanted in (("touch made", "nothing was run"), ("why", "ask a member")):
            screen.wait_until(lambda: screen.current.endswith("$"), "the prompt")
            screen.enter(line)
            screen.wait_for(wanted)


@pytest.mark.parametrize(
    ("user", "counts"),
    [(BOB, True), (ASKER, False), (FELLOW, False), (OUTSIDER, False), ("root", False)],
)
def test_only_a_member_that_is_not_locked_counts_as_a_console(host, user, counts):
    python = (f"{PREFIX}/bin/python", "-I", "-c", YES_MAN)
    argv = [*host.enter, "runuser", "-u", user, "--", "env", "--chdir=/", *python]
    with subprocess.Popen(
        argv, env=host.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as fake:
        assert fake.stdout.readline() == b"listening\n"
        host.ssh(ASKER, "touch made")
    assert made(host) == counts


def test_a_member_who_became_the_account_cannot_approve_the_line(host):
    uid = host.run("id", "-u", ANN).stdout.strip()
    become = f"echo {uid} >/proc/self/loginuid && runuser -u {ASKER} -- {SHELL} -c 'touch /tmp/su'"
    with console(host, ANN):
        done = host.run("sh", "-c", f"cd / && {become}")
    assert (done.returncode, "waiting" in done.stderr) == (126, False)
    assert last_record(host)["loginuid"] == int(uid)


def test_a_console_does_not_hear_an_account_whose_policy_does_not_name_its_group(host):
    code = """
import socket, rosh.review.group
[name] = rosh.review.group._listed()
(connection := socket.socket(socket.AF_UNIX)).connect("\\0" + name)
print(connection.makefile().read())
"""
    with console(host, ANN):
        said = host.run_as(OUTSIDER, f"{PREFIX}/bin/python", "-I", "-c", code).stdout
    assert json.loads(said) == {"note": "the approval console is another user's"}


def test_only_a_system_file_can_name_approvers(place):
    place.write(place.config / "policy.toml", 'approvers = "users"\n')
    done = place.rosh("-c", "true")
    assert (done.returncode, "only a system file can name approvers" in done.stderr) == (2, True)
