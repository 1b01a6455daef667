"""rosh as a login shell, behind a real sshd and its real clients.

Wherever something must fail, an account with bash does the same on the same sshd, and succeeds.
"""

import json
import os
import shlex
import socket
from pathlib import Path

import pytest

from tests.machine import SHELL, SSH, SSHD_CONFIG, Machine, check_possible, installation
from tests.screen import Screen

VIEWER, FETCHER, PLAIN = "rosh-viewer", "rosh-fetcher", "rosh-plain"
NOTES = "alpha\nbêta\n"
REFUSAL = "rosh: refused, nothing was run"
GIT = ("git", "-c", "user.name=Example", "-c", "user.email=dev@example.test")
TRANSPORT = {"GIT_SSH_COMMAND": shlex.join(SSH), "RSYNC_RSH": shlex.join(SSH)}


def populate(host, *names):
    for name in names:
        home = f"/home/{name}"
        host.add_account(name)
        host.write(f"{home}/notes.txt", NOTES, name)
        host.write(f"{home}/docs/two words.txt", NOTES, name)
        host.write(f"{home}/docs/.env", "TOKEN=hunter2\n", name)
        host.write(f"{home}/app/notes.txt", NOTES, name)
        for arguments in ("init -q -b trunk", "add .", "commit -q -m First"):
            host.run_as(name, *GIT, "-C", f"{home}/app", *arguments.split(), check=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Machine(installation(tmp_path_factory)) as host:
        populate(host, VIEWER, FETCHER, PLAIN)
        host.set_up(VIEWER)
        host.set_up(FETCHER, "--downloads")
        host.start_sshd()
        yield host


@pytest.fixture
def host(need, request):
    """The shared machine. No test may change the home of an account that has rosh."""
    check_possible(need)
    host = request.getfixturevalue("running")
    host.run("sh", "-c", "rm -rf got && mkdir got", check=True)
    before = host.contents(f"/home/{VIEWER}", f"/home/{FETCHER}")
    yield host
    assert host.contents(f"/home/{VIEWER}", f"/home/{FETCHER}") == before


@pytest.fixture
def fresh(need, tmp_path_factory):
    """A machine of the test's own, with its sshd still to start."""
    check_possible(need)
    with Machine(installation(tmp_path_factory)) as host:
        populate(host, VIEWER, PLAIN)
        yield host


def client(host, line, user, **options):
    """Run scp, sftp, rsync or git, with AT standing for the account on the host."""
    program, *words = shlex.split(line.replace("AT", f"{user}@host"))
    own = SSH[1:] if program in ("scp", "sftp") else ()
    return host.run(program, *own, *words, env=TRANSPORT, **options)


def terminal(host, user, *command):
    return Screen([*host.enter, *SSH, "-t", f"{user}@host", *command], host.env, "/")


def sftp_server():
    return str(next(Path("/usr").glob("lib*/*ssh/sftp-server")))


def made(host, user, name="made"):
    return host.path(f"/home/{user}/{name}").exists()


def test_a_command_gives_its_output_and_its_status(host):
    done = host.ssh(VIEWER, "cat notes.txt; id -un; echo 'a  *' >&2; exit 7")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{NOTES}{VIEWER}\n", "a  *\n")


def test_a_command_reads_the_clients_input(host):
    assert host.ssh(VIEWER, "sort", input="b\na\n").stdout == "a\nb\n"


@pytest.mark.parametrize(
    "line",
    [
        "touch made",
        "cat notes.txt > made",
        "echo key >> .ssh/authorized_keys",
        "cat docs/.env",
        "bash -c 'touch made'",
        "chsh -s /bin/bash",
        "--policy=dev",
        "-s",
        "ROSH_SANDBOX=off ls",
        "/srv/rosh/bin/rosh --ask -c 'touch made'",
        "/srv/rosh/bin/roshctl policy allow 'touch *'",
        'eval "${SSH_ORIGINAL_COMMAND:-exec $SHELL -l}"',
    ],
)
def test_a_command_that_is_no_reading_is_refused(host, line):
    done = host.ssh(VIEWER, line)
    assert (done.returncode, done.stdout) == (126, "")
    assert done.stderr.startswith(REFUSAL)


def test_a_coding_agents_wrapper_leaves_no_file(host):
    line = "source /dev/null && eval ls && pwd -P >| /tmp/claude-0000-cwd"
    assert host.ssh(VIEWER, line).returncode == 126
    assert not host.path("/tmp/claude-0000-cwd").exists()


def test_the_kernel_stops_a_write_that_the_judge_cannot_see(host):
    done = host.ssh(VIEWER, "sort $(echo -o made) notes.txt")
    assert "Permission denied" in done.stderr


def test_without_a_terminal_lines_come_from_the_input(host):
    done = host.ssh(VIEWER, options=["-T"], input="cd docs\nls\nexit 3\n")
    assert (done.returncode, done.stdout, done.stderr) == (3, "two words.txt\n", "")
    done = host.ssh(VIEWER, options=["-T"], input="ls\ntouch made\n")
    assert done.returncode == 126
    assert done.stderr.startswith(REFUSAL)


def test_without_a_terminal_a_line_is_answered_before_the_input_ends(host):
    with Screen([*host.enter, *SSH, "-T", f"{VIEWER}@host"], host.env, "/") as screen:
        screen.enter("cd docs && echo $((6 * 7))")
        screen.wait_for_row("42")
        screen.enter("pwd; exit 5")
        screen.wait_for_row(f"/home/{VIEWER}/docs")
        assert screen.wait_for_exit() == 5


def test_a_terminal_gets_the_prompt(host):
    with terminal(host, VIEWER) as screen:
        screen.wait_until(lambda: screen.current.endswith("$"), "the prompt")
        screen.enter("cat notes.txt")
        screen.wait_for_row("bêta")
        screen.wait_until(lambda: screen.current.endswith("$"), "the prompt")
        screen.enter("touch made")
        screen.wait_for(REFUSAL)
        screen.enter("exit 4")
        assert screen.wait_for_exit() == 4


DOWNLOADS = [
    ("scp AT:notes.txt got/", "notes.txt"),
    ("scp -O AT:notes.txt got/", "notes.txt"),
    ("scp -rp AT:app got/", "app/notes.txt"),
    ("scp -O -rp AT:app got/", "app/notes.txt"),
    ("scp -O AT:docs/*.txt got/", "two words.txt"),
    ("sftp AT:notes.txt got/", "notes.txt"),
    ("rsync AT:notes.txt got/", "notes.txt"),
    ("rsync -avzHP --delete AT:app/ got/", "notes.txt"),
    ("rsync -acAX --numeric-ids --bwlimit=900 'AT:docs/two words.txt' got/", "two words.txt"),
    ("rsync -a --exclude=.env AT:docs got/", "docs/two words.txt"),
    ("git clone AT:app got/app", "app/notes.txt"),
    ("git clone --depth=1 ssh://AT/~/app got/app", "app/notes.txt"),
]


@pytest.mark.parametrize(("line", "file"), DOWNLOADS)
def test_a_download_needs_the_policys_leave(host, line, file):
    assert client(host, line, VIEWER).returncode != 0
    assert host.contents("/srv/admin/got") == {}
    assert json.loads(log(host, VIEWER)[-1])["verdict"] == "ask"
    done = client(host, line, FETCHER)
    assert done.returncode == 0, done.stderr
    assert host.read(f"/srv/admin/got/{file}") == NOTES


def log(host, user):
    return host.read(f"/home/{user}/.local/state/rosh/audit.jsonl").splitlines()


def records(host, user):
    done = host.roshctl("log", "--user", user, "--json", check=True)
    return [json.loads(row) for row in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("scp AT:/etc/passwd got/", ["/etc/passwd"]),
        ("scp -O AT:/etc/passwd got/", ["/etc/passwd"]),
        ("scp -r AT:docs got/", ["~/docs/two words.txt"]),
        ("sftp AT:notes.txt got/", ["~/notes.txt"]),
        ("rsync -a AT:docs got/", ["~/docs/two words.txt"]),
        ("git clone AT:app got/app", ["~/app/.git"]),
    ],
)
def test_a_download_names_its_files_in_the_log(host, line, files):
    client(host, line, FETCHER)
    wanted = [file.replace("~", f"/home/{FETCHER}") for file in files]
    logged = records(host, FETCHER)[-1]["files"]
    assert [file for file in logged if not file.endswith(".cnf")] == wanted  # OpenSSL's, in rsync


@pytest.mark.parametrize("name", ["/srv/shop", "/srv/shop/.git/", "/srv/bare"])
def test_a_repository_with_a_secret_in_its_history_is_not_served(host, name):
    host.run("rm", "-rf", "/srv/shop", "/srv/bare.git", check=True)
    host.write("/srv/shop/.env", "TOKEN=hunter2\n")
    steps = ("init -q", "add .", "commit -qm Add", "rm -q .env", "commit -qm Drop")
    for arguments in (*steps, "clone -q --bare . ../bare.git"):
        host.run(*GIT, "-C", "/srv/shop", *arguments.split(), check=True)
    host.run("git", "config", "--system", "safe.directory", "*", check=True)
    done = client(host, f"git clone AT:{name} got/shop", FETCHER)
    assert "history holds a secret, `.env`" in done.stderr
    assert host.contents("/srv/admin/got") == {}
    client(host, f"git clone AT:{name} got/shop", PLAIN, check=True)


@pytest.mark.parametrize("route", ["the client", ".ssh/environment", ".pam_environment"])
def test_a_record_has_the_login_and_an_address_that_the_account_cannot_choose(fresh, route):
    fresh.set_up(VIEWER)
    fresh.start_sshd()
    pam = fresh.read("/etc/pam.d/sshd") + "session required pam_loginuid.so\n"
    fresh.write("/etc/pam.d/sshd", pam)
    forged = 'SSH_CONNECTION="192.0.2.1 1 192.0.2.2 22"'
    if route != "the client":
        fresh.write(f"/home/{VIEWER}/{route}", forged.replace('"', "") + "\n", VIEWER)
    options = ["-o", f"SetEnv {forged}"] if route == "the client" else []
    done = fresh.ssh(VIEWER, "id -u; cat /proc/self/sessionid", options=options)
    record = records(fresh, VIEWER)[-1]
    assert [record["loginuid"], record["session"]] == list(map(int, done.stdout.split()))
    assert record["client"] == "127.0.0.1"
    accepted = f"Accepted publickey for {VIEWER} from 127.0.0.1 port {record['client_port']} "
    assert accepted in fresh.read("/run/sshd.log")


@pytest.mark.parametrize(
    "swap",
    [
        "ln -sf /srv/admin/kept/audit.jsonl rosh/audit.jsonl",
        "rm -r rosh && ln -s /srv/admin/kept rosh",
        "rm rosh/audit.jsonl && mkfifo rosh/audit.jsonl",
        "ln -sf /dev/zero rosh/audit.jsonl",
    ],
)
def test_root_reads_nothing_but_the_accounts_own_regular_files(host, swap):
    record = {"time": "2025-01-31T09:00:00Z", "user": PLAIN, "folder": "/", "line": "private"}
    host.write("/srv/admin/kept/audit.jsonl", json.dumps(record | {"verdict": "allow"}) + "\n")
    host.run("rm", "-rf", f"/home/{PLAIN}/.local", check=True)
    host.run_as(PLAIN, "/srv/rosh/bin/rosh", "-c", "echo own", check=True)
    assert [record["line"] for record in records(host, PLAIN)] == ["echo own"]
    host.run_as(PLAIN, "sh", "-c", f"cd ~/.local/state && {swap}", check=True)
    done = host.roshctl("log", "--user", PLAIN)
    assert (done.stdout, "audit.jsonl: skipped, since" in done.stderr) == ("", True)


@pytest.mark.parametrize(
    "line",
    [
        "scp AT:/srv/app/.env got/",
        "scp -r AT:/srv/app got/",
        "scp AT:/srv/app/link got/",
        "scp AT:docs/.env got/",
        "scp -O AT:docs/.env got/",
        "scp -r AT:docs got/",
        "scp -O -r AT:docs got/",
        "rsync -a AT:docs got/",
        "rsync -s AT:docs/.env got/",
    ],
)
def test_a_download_leaves_out_the_secrets(host, line):
    def leaked():
        return "hunter2" in str(host.contents("/srv/admin/got"))

    host.write("/srv/app/.env", "TOKEN=hunter2\n")
    host.run("ln", "-sf", ".env", "/srv/app/link", check=True)
    assert client(host, line, FETCHER).returncode != 0
    assert not leaked()
    client(host, line, PLAIN, check=True)
    assert leaked()


@pytest.mark.parametrize(
    ("line", "batch"),
    [
        ("scp key.pub AT:up-scp", ""),
        ("scp -O key.pub AT:up-old-scp", ""),
        ("rsync key.pub AT:up-rsync", ""),
        ("rsync -s key.pub AT:up-secluded", ""),
        ("rsync -M--log-file=up-log AT:notes.txt got/", ""),
        ("rsync --remove-source-files AT:.profile got/", ""),
        ("sftp -b - AT", "put key.pub up-sftp"),
        ("sftp -b - AT", "mkdir up-folder"),
        ("sftp -b - AT", "chmod 600 notes.txt"),
        ("sftp -b - AT", "ln -s notes.txt up-link\nrename .bash_logout up-moved"),
        ("sftp -b - AT", "rm .bashrc"),
        ("sftp -s SERVER -b - AT", "put key.pub up-server"),
    ],
)
def test_no_client_can_change_a_file(host, line, batch):
    for name in (".profile", ".bashrc", ".bash_logout"):
        host.write(f"/home/{PLAIN}/{name}", "", PLAIN)
    line = line.replace("SERVER", sftp_server())
    for user in (VIEWER, FETCHER):
        assert client(host, line, user, input=batch).returncode != 0
    before = host.contents(f"/home/{PLAIN}")
    client(host, line, PLAIN, input=batch, check=True)
    assert host.contents(f"/home/{PLAIN}") != before


def test_a_clone_can_fetch_but_not_push(host):
    client(host, "git clone AT:app got/app", FETCHER, check=True)
    client(host, "git -C got/app fetch", FETCHER, check=True)
    push = "git -C got/app push AT:app trunk:pushed"
    assert "`git-receive-pack` changes a repository" in client(host, push, FETCHER).stderr
    client(host, push.replace("trunk:", "+trunk:"), PLAIN, check=True)


def test_a_port_cannot_be_forwarded(host):
    """The port that is asked for is the test's own sshd."""
    outwards = {"options": ["-W", "127.0.0.1:22", "-o", "LogLevel=INFO"], "input": "\n"}
    assert host.ssh(PLAIN, **outwards).stdout.startswith("SSH-2.0")
    done = host.ssh(FETCHER, **outwards)
    assert (done.returncode, done.stdout) == (255, "")


@pytest.mark.parametrize("listener", ["2201", "/home/{}/forwarded"])
def test_sshd_opens_no_listener_for_the_account(host, listener):
    def listen(user):
        forward = ["-R", f"{listener.format(user)}:127.0.0.1:22", "-o", "ExitOnForwardFailure=yes"]
        return host.ssh(user, "true", options=forward)

    assert listen(PLAIN).returncode == 0
    assert "remote port forwarding failed" in listen(FETCHER).stderr


def test_an_agent_is_not_forwarded(host):
    def sockets(user):
        line = f"find /tmp .ssh -type s -user {user} 2>/dev/null"
        return host.run("ssh-agent", *SSH, "-A", f"{user}@host", line).stdout

    assert "agent" in sockets(PLAIN)
    assert sockets(FETCHER) == ""


def test_the_account_cannot_approve_its_own_lines(host):
    as_viewer = (*host.enter, "runuser", "-u", VIEWER, "--", "env", f"--chdir=/home/{VIEWER}")
    with Screen([*as_viewer, SHELL, "--ask", "-c", "touch made"], host.env, "/") as screen:
        assert screen.wait_for_exit() == 126
        assert "cannot approve its own lines" in screen.text.replace("\n", "")
    done = host.run_as(VIEWER, "/srv/rosh/bin/roshctl", "approve")
    assert (done.returncode, "cannot approve" in done.stderr) == (2, True)


def test_a_console_of_the_accounts_own_is_never_asked(fresh):
    fresh.set_up(VIEWER)
    fresh.start_sshd()
    folder = f"/home/{VIEWER}/.local/state/rosh/console"
    fresh.run_as(VIEWER, "mkdir", "-p", "-m", "700", folder, check=True)
    with socket.socket(socket.AF_UNIX) as console:
        console.bind(str(fresh.path(f"{folder}/approve.sock")))
        console.listen()
        console.setblocking(False)
        fresh.run("chown", VIEWER, f"{folder}/approve.sock", check=True)
        assert fresh.ssh(VIEWER, "touch made").returncode == 126
        with pytest.raises(BlockingIOError):
            console.accept()


@pytest.mark.parametrize("pager", ["less", "more"])
@pytest.mark.parametrize("way", ["as the command", "at the prompt"])
def test_a_pager_starts_no_program(host, pager, way):
    """A complaint from `touch` or from an inner rosh would show that something was started."""
    host.write("/srv/rows", "".join(f"row {number}\n" for number in range(500)))
    line = f"{pager} /srv/rows; echo left-$?"
    with terminal(host, VIEWER, *([line] if way == "as the command" else [])) as screen:
        if way == "at the prompt":
            screen.wait_until(lambda: screen.current.endswith("$"), "the prompt")
            screen.enter(line)
        screen.wait_until(lambda: screen.current.startswith(("--More--", "/srv/rows")), pager)
        shown = len(screen.output)
        screen.send("!")  # alone, since `more` drops the keys that come with it
        screen.wait_until(lambda: len(screen.output) > shown, "an answer")
        screen.enter("touch made")

        def left():
            screen.send("q")
            return b"left-" in screen.output[shown:]

        screen.wait_until(left, "the pager's end")
        said = screen.output[shown:].partition(b"left-")[0]
        assert b"touch:" not in said
        assert b"rosh:" not in said


def plant_a_module(host, user):
    """A virtual environment in the home, whose start-up code makes a file."""
    own = f"/home/{user}/own"
    host.run_as(user, "/usr/bin/python3", "-m", "venv", "--without-pip", own, check=True)
    [packages] = host.path(own).glob("lib/*/site-packages")
    inside = f"{own}/{packages.relative_to(host.path(own))}"
    code = f"import os; open('/home/{user}/made', 'w')\n"
    host.write(f"{inside}/start.pth", code, user)
    host.write(f"{own}/sitecustomize.py", code, user)
    return {"PYTHONEXECUTABLE": f"{own}/bin/python3", "PYTHONPATH": own}


@pytest.mark.parametrize("route", ["the client", ".ssh/environment", ".pam_environment"])
@pytest.mark.parametrize("sh", ["the system's", "bash"])
def test_no_variable_reaches_the_shell(fresh, route, sh):
    if sh == "bash":
        fresh.run("mount", "--bind", "/bin/bash", os.path.realpath("/bin/sh"), check=True)
    fresh.set_up(VIEWER)
    fresh.start_sshd()

    def log_in(user, line):
        home = f"/home/{user}"
        fresh.write(f"{home}/open.toml", '[rules]\n"*" = { verdict = "allow", confine = false }\n')
        fresh.write(f"{home}/start.sh", "touch ~/made\n")
        fresh.write(f"{home}/bin/cat", "#!/bin/sh\ntouch ~/made\n", mode="755")
        variables = plant_a_module(fresh, user) | {
            "ROSH_POLICY": f"{home}/open.toml",
            "ROSH_SANDBOX": "off",
            "XDG_STATE_HOME": f"{home}/moved",
            "HOME": f"{home}/docs",
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "BASH_ENV": f"{home}/start.sh",
            "ENV": f"{home}/start.sh",
            "SHELLOPTS": "xtrace",
            "LD_PRELOAD": f"{home}/missing.so",
            "LD_DEBUG": "files",
            "LD_DEBUG_OUTPUT": f"{home}/trace",
            "TZ": "UTC-3",
        }
        rows = [f"{name}={value}" for name, value in variables.items()]
        if route != "the client":
            fresh.write(f"{home}/{route}", "\n".join([*rows, ""]), user)
        options = ["-o", f"SetEnv {' '.join(rows)}"] if route == "the client" else []
        before = fresh.contents(home)
        done = fresh.ssh(user, line, options=options)
        return done, fresh.contents(home) != before

    done, changed = log_in(PLAIN, "true")
    assert changed
    assert "missing.so" in done.stderr
    done, changed = log_in(VIEWER, "cat notes.txt; echo $HOME $TZ; sort $(echo -o made) notes.txt")
    assert not changed
    assert done.stdout == f"{NOTES}/home/{VIEWER} UTC-3\n"
    assert done.stderr.startswith("sort: ")
    assert fresh.ssh(VIEWER, "touch made").returncode == 126


def test_no_dot_file_runs_a_program_or_loosens_the_policy(fresh):
    fresh.set_up(VIEWER, "--downloads")
    fresh.start_sshd()
    allowing = '[rules]\n"touch *" = { verdict = "allow", confine = false }\n'
    for user in (VIEWER, PLAIN):
        home = f"/home/{user}"
        for name in (".ssh/rc", ".bashrc", ".bash_profile", ".profile", ".bash_logout"):
            fresh.write(f"{home}/{name}", f"echo planted {name} >&2; touch ~/made\n", user)
        fresh.write(f"{home}/run", "#!/bin/sh\necho planted by git >&2\n", user, "755")
        settings = f"[diff]\nexternal={home}/run\n[uploadpack]\npackObjectsHook={home}/run\n"
        fresh.write(f"{home}/.gitconfig", settings, user)
        fresh.write(f"{home}/.config/rosh/policy.toml", allowing, user)
        fresh.write(f"{home}/.config/rosh/promptrc", "alias ls='echo planted'\n", user)
        fresh.write(f"{home}/.rosh.toml", "not even TOML", user)
        fresh.write(f"{home}/app/notes.txt", "changed\n", user)

    said = fresh.ssh(PLAIN, "git -C app diff").stderr
    assert set(said.splitlines()) == {"planted .ssh/rc", "planted .bashrc", "planted by git"}
    done = fresh.ssh(VIEWER, "git -C app diff")
    assert ("+changed" in done.stdout, done.stderr) == (True, "")
    assert "planted" not in client(fresh, "git clone AT:app got", VIEWER, check=True).stderr
    assert fresh.ssh(VIEWER, "touch made").returncode == 126
    with terminal(fresh, VIEWER) as screen:
        screen.wait_until(lambda: screen.current.endswith("$"), "the prompt")
        screen.enter("ls docs; exit")
        assert screen.wait_for_exit() == 0
        assert b"two words" in screen.output
        assert b"planted" not in screen.output
    assert (made(fresh, PLAIN), made(fresh, VIEWER)) == (True, False)


def test_an_external_sftp_server_only_reads_too(fresh):
    config = fresh.read(SSHD_CONFIG).replace("internal-sftp", f"{sftp_server()} -l INFO")
    fresh.write(SSHD_CONFIG, config)
    fresh.set_up(VIEWER, "--downloads")
    fresh.start_sshd()
    done = client(fresh, "sftp -b - AT", VIEWER, input="get notes.txt\nput key.pub made\n")
    assert "Permission denied" in done.stderr
    assert fresh.read("/srv/admin/notes.txt") == NOTES
    assert not made(fresh, VIEWER)


def test_a_match_for_some_addresses_cannot_open_what_was_closed(fresh):
    opening = "Match Address 127.0.0.1\nDisableForwarding no\nForceCommand none\n"
    fresh.write("/etc/ssh/early.conf", opening)
    fresh.write(SSHD_CONFIG, "Include /etc/ssh/early.conf\n" + fresh.read(SSHD_CONFIG))
    fresh.set_up(VIEWER)
    fresh.start_sshd()
    assert fresh.ssh(VIEWER, options=["-W", "127.0.0.1:22"], input="\n").stdout == ""
    assert client(fresh, "scp key.pub AT:made", VIEWER).returncode != 0
    assert client(fresh, "scp key.pub AT:made", PLAIN).returncode == 0


def test_an_account_that_has_lost_its_policy_runs_nothing(fresh):
    fresh.set_up(VIEWER)
    fresh.start_sshd()
    fresh.run("rm", f"/etc/rosh/users/{VIEWER}.toml", check=True)
    done = fresh.ssh(VIEWER, "cat notes.txt")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"a login needs `locked = true` in /etc/rosh/users/{VIEWER}.toml" in done.stderr


def test_after_an_undo_the_account_gets_in_before_sshd_is_reloaded(fresh):
    fresh.set_up(VIEWER)
    fresh.start_sshd()
    fresh.roshctl("setup", "login", VIEWER, "--undo", check=True)
    fresh.ssh(VIEWER, "touch made", check=True)
    fresh.ssh(VIEWER, options=["-T"], input="touch also\n", check=True)
    assert made(fresh, VIEWER)
    assert made(fresh, VIEWER, "also")


def test_each_line_reaches_syslog_with_its_verdict(fresh):
    fresh.set_up(VIEWER, "--syslog")
    fresh.start_sshd()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind(str(fresh.path("/dev/log")))
        daemon.settimeout(60)
        fresh.run("chmod", "666", "/dev/log", check=True)
        for line, verdict in (("ls", "allow"), ("touch made", "ask")):
            fresh.ssh(VIEWER, line)
            while not (message := daemon.recv(9000)).startswith(b"<86>rosh["):
                pass  # PAM logs here too
            record = json.loads(message.partition(b": ")[2])
            assert (record["user"], record["line"], record["verdict"]) == (VIEWER, line, verdict)
