"""Whole lines with brokered commands. They reach only this file's own loopback servers."""

import _socket
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pexpect
import pytest

from rosh.broker import client

ROSH = Path(sys.executable).parent / "rosh"


@pytest.mark.parametrize(
    "line",
    [
        "for page in a b; do curl -s URL/$page; done",
        'n=$(curl -s URL/a); echo "<$n>"',
        "echo `curl -s URL/a`",
        "cat <<END\n$(curl -s URL/a)\nEND",
        "while read -r page; do curl -s URL/$page; done <pages",
        "curl -s URL/$(head -1 pages) | tr a-z A-Z",
        "xargs -I{} curl -s URL/{} <pages",
        "sed 's,^,URL/,' pages | xargs -n1 curl -s",
        "find pages -exec curl -s URL/{} ';'",
        "LC_ALL=C timeout 60 env -i /usr/bin/curl -s URL/a",
        "bash -c 'curl -s URL/$1' - a; sh -c 'curl -s URL/b'; eval curl -s URL/c",
        'get() { curl -s "$@"; }; get URL/a',
        "diff <(curl -s URL/a) <(curl -s URL/b)",
        "curl -s URL/a >/dev/null & wait $!; echo $?",
        "command -v curl && exec curl -s URL/a",
        "curl -s 127.0.0.1:PORT/a <&- 2>&-",
        "set -e; curl -s --max-filesize x URL/a 2>/dev/null; echo unreached",
    ],
)
def test_a_brokered_command_gives_what_bash_gives(place, server, line):
    place.write("pages", "a\nb\n")
    line = line.replace("URL", server.url).replace("PORT", str(server.server_port))
    ours, plain = place.rosh("--policy", "ops", "-c", line), place.run("bash", "-c", line)
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, "")
    assert plain.stdout or plain.returncode


def test_without_a_sandbox_a_proved_line_runs_and_no_other(place, server):
    def run(line):
        return place.rosh("--policy", "ops", "-c", line, env={"ROSH_SANDBOX": "off"})

    assert run(f"curl -s localhost:{server.server_port}/a | rev").stdout == "a/ tsoh\n"
    assert run(f"curl -s {server.url}/$(echo b)").returncode == 126
    assert server.requests == ["GET /a"]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("-XPOST", "is not a reading method"),
        ("-o made", "writes a file"),
        ("--no-such-option", "does not list"),
        ("--cacert .env", "is a secret"),
        ("file:///etc/hostname", "not a plain http"),
    ],
)
def test_a_late_refusal_is_that_commands_status_and_a_reason(place, server, value, said):
    place.write("value", value)
    line = f"echo before; curl -s $(cat value) {server.url}; echo $?"
    result = place.rosh("--policy", "ops", "-c", line)
    assert (result.returncode, result.stdout, server.requests) == (0, "before\n126\n", [])
    assert result.stderr.startswith("rosh: refused, `curl` was not run: ")
    assert said in result.stderr
    assert "'curl' '-s'" in place.roshctl("log").stdout


def test_only_the_program_sees_its_credentials(remote):
    show = "echo $REMOTE_TOKEN; cat ~/.remote"
    assert remote(f"remote run '{show}'") == (0, "VARIABLE-CANARY\nFILE-CANARY\n", "")
    assert remote(f"remote local '{show}'") == (0, "VARIABLE-CANARY\nFILE-CANARY\n", "")
    _, out, err = remote('remote run true; env; cat "$(echo ~)/.remote"')
    assert "PATH=" in out
    assert "CANARY" not in out + err


def test_a_command_that_is_not_proved_runs_without_its_credential(remote):
    show = "'echo \"<$REMOTE_TOKEN>\"'"
    assert remote(f"remote local {show} --unlisted")[:2] == (0, "<>\n")
    assert remote(f"remote local {show} $(echo --unlisted)")[:2] == (0, "<>\n")
    assert remote(f"remote run {show} --unlisted")[:2] == (126, "")


def test_a_command_has_its_own_opening_and_no_other(remote, place, server):
    connect = f"': <>/dev/tcp/127.0.0.1/{server.server_port}' 2>/dev/null; echo $?"
    line = f"remote run {connect}; remote local {connect}; remote run 'touch made 2>&-'"
    assert remote(line) == (1, "0\n1\n", "")
    assert not (place.project / "made").exists()


def test_the_line_passes_only_the_variables_that_it_may_export(remote, overlaid):
    line = "python3 -c 1; FLAVOUR=mint OTHER=x remote run 'echo $FLAVOUR.$OTHER.'"
    note = "rosh: note: `remote` ran outside the overlay, and so without OTHER\n"
    assert remote(line) == (0, "mint..\n", note)


def test_a_command_gets_the_lines_folder_and_streams(remote, place):
    place.write("deep/er/file", "text\n")
    line = "cd $(echo deep/er) && remote run 'pwd; cat; cat $1 >&2; exit 7' <(echo more) <file"
    assert remote(line) == (7, f"{place.project}/deep/er\ntext\n", "more\n")


def test_a_program_that_obeys_its_input_gets_none(remote):
    assert remote("echo orders | remote order cat; echo data | remote run cat") == (0, "data\n", "")


def test_output_streams_and_a_closed_pipe_ends_the_command(remote):
    assert remote('remote run "exec yes" | head -1; echo "${PIPESTATUS[0]}"') == (0, "y\n141\n", "")


def test_a_signal_reaches_the_command_once(remote):
    script = "trap 'echo caught; n=1' TERM; until ((n)); do sleep .1; done; sleep .3; exit 5"
    line = f"timeout --foreground --preserve-status 2 remote run {shlex.quote(script)}"
    assert remote(line) == (5, "caught\n", "")


def has_ended(pid):
    for _ in range(200):
        if not os.path.exists(f"/proc/{pid}"):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_line(remote, place, number):
    line = "remote run 'trap \"\" TERM; setsid sleep 30 & echo $$ $!; wait'"
    with subprocess.Popen(
        [ROSH, "-c", line], env=place.env, cwd=place.project, stdout=subprocess.PIPE
    ) as rosh:
        pids = rosh.stdout.readline().split()
        rosh.send_signal(number)
    assert [has_ended(int(pid)) for pid in pids] == [True, True]


def test_nothing_outlives_its_command(remote):
    daemon = "{ sleep 30; echo survived >&2; } >&- & echo $!"
    assert remote(f"p=$(remote run '{daemon}'); ps -o pid= -p $p") == (1, "", "")


def test_a_background_job_is_served_after_its_line(remote):
    assert remote("{ sleep .5; remote run 'echo late'; } &") == (0, "late\n", "")


def test_a_command_has_the_terminal_and_its_keys(remote, place):
    script = 'test -t 1 && echo ready; read -r word; echo "got $word"; exec sleep 30'
    line = f"for turn in 1 2; do timeout --foreground 60 true; remote run '{script}'; done"
    child = pexpect.spawn(str(ROSH), ["-c", line], env=place.env, cwd=place.project, timeout=60)
    try:
        child.expect("ready")
        child.sendline("hello")
        child.expect("got hello")
        child.sendintr()
        child.expect(pexpect.EOF)
    finally:
        child.close(force=True)
    assert (child.exitstatus, b"ready" in child.before) == (130, False)


def test_a_script_gets_only_what_the_line_spells_out(remote, place, server, overlaid):
    ask = f"{os.path.realpath(sys.executable)} -I -S {client.__file__} curl -s {server.url}"
    place.write("script.sh", f"{ask}/a; {ask}/b; echo $?\n")
    assert remote(f"bash script.sh; true || curl -s {server.url}/a")[1] == "host /a\n7\n"
    assert server.requests == ["GET /a"]


def test_a_command_reads_nothing_through_the_lines_scratch_folder(remote):
    status, out, err = remote('remote run "echo ran" --file "$TMPDIR/link"')
    assert (status, out, "does not see" in err) == (126, "", True)


@pytest.mark.parametrize(
    ("changed", "status"), [("named", 126), ("new.conf", 126), ("old.conf", 126), ("other", 0)]
)
def test_a_file_that_the_overlay_has_changed_is_not_read_from_the_disk(
    remote, place, overlaid, changed, status
):
    place.write("named", "real\n")
    place.write("old.conf", "real\n")
    line = f'python3 -c \'open("{changed}", "w").write("fake\\n")\'; remote run true --file named'
    found, _, err = remote(line)
    assert (found, f"{changed}` as the line does" in err) == (status, status == 126)


SERVER = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"own {self.command}\\n".encode())
    do_DELETE = do_GET

server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("listening", flush=True)
for _ in range(2):
    server.handle_request()
"""


def test_a_port_that_the_line_serves_is_the_lines_own(remote, place, server, overlaid):
    place.write("serve.py", SERVER)
    calls = f"read -r; curl -s {server.url}; curl -s -X DELETE {server.url}"
    line = f"python3 serve.py {server.server_port} 2>/dev/null | {{ {calls}; }}"
    assert remote(line) == (0, "own GET\nown DELETE\n", "")
    assert server.requests == []


def test_only_a_get_leaves_an_overlay_for_the_hosts_port(remote, server, overlaid):
    status, out, err = remote(f"python3 -c 1; curl -s {server.url}/a; curl -s -d x {server.url}/b")
    assert (status, out, server.requests) == (126, "host /a\n", ["GET /a"])
    assert "sends data" in err


def test_a_draft_reaches_the_host_and_its_own_server(place, server, overlaid):
    def run(line):
        result = place.rosh("--policy", "draft", "-c", line)
        return result.stdout, result.stderr

    place.write("serve.py", SERVER)
    try:
        assert run(f"mkdir new && cd new && bash -c 'curl -s {server.url}/a'")[0] == "host /a\n"
        serve = f"python3 serve.py {server.server_port} >/tmp/log 2>&1 &"
        run(f"{serve} until [ -s /tmp/log ]; do sleep .1; done")
        calls = f"curl -s {server.url}; curl -s -X DELETE {server.url}"
        assert run(calls)[0] == "own GET\nown DELETE\n"
    finally:
        place.roshctl("draft", "discard", "--all")
    assert server.requests == ["GET /a"]


def test_dev_without_an_overlay_still_sends_no_post(place, server):
    shell = place.shell("dev")
    shell.assume(no_overlay=lambda: "it is missing")
    outcome = shell.carry(f"python3 -c 1; curl -s {server.url}/a; curl -s -d x {server.url}/b")
    assert (outcome.result.status, server.requests) == (126, ["GET /a"])


def test_a_computed_host_is_not_even_looked_up_unless_it_is_listed(place, monkeypatch):
    def look_up(name, *_):
        place.write("looked-up")
        raise OSError("no such name")

    monkeypatch.setattr(_socket, "getaddrinfo", look_up)
    listed = 'extends = "ops"\nhosts."listed.test" = "allow"'
    shell = place.shell(str(place.write("policy.toml", listed)))
    for host, looked_up in (("other.test", False), ("listed.test", True)):
        assert shell.carry(f'curl -s "$(echo {host})"').result.status == 126
        assert (place.project / "looked-up").exists() == looked_up


@pytest.mark.parametrize(
    ("flags", "out"), [("os.O_RDONLY", "text\n"), ("os.O_PATH", ""), ("3", "")]
)
def test_a_stream_that_gives_no_access_is_not_passed_on(remote, place, flags, out):
    place.write("plain", "text\n")
    opened = (
        f"import os, sys; os.dup2(os.open('plain', {flags}), 0); os.execvp('bash', sys.argv[1:])"
    )
    command = [sys.executable, "-c", opened, "bash", "-c", '"$0" -c "$1"', ROSH]
    result = place.run(*command, "remote run 'cat /dev/stdin; echo ran'")
    assert result.stdout == f"{out}ran\n"


@pytest.mark.parametrize(("value", "status"), [("mint", 0), ("$(cat flavour)", 126)])
def test_a_computed_variable_counts_as_a_computed_word(remote, place, value, status):
    """The program sends nothing, and the address is one that is kept for examples."""
    place.write("flavour", "vanilla")
    found, _, err = remote(f"FLAVOUR={value} remote run true --host 192.0.2.1")
    assert (found, "may not be sent" in err) == (status, status == 126)
