"""roshctl mcp, driven by the SDK's own client. Two hosts have a real sshd each."""

import asyncio
import json
import shlex
import sys
from contextlib import ExitStack

import pytest
from mcp import Client, StdioServerParameters

from rosh.run import sandbox
from tests.conftest import BIN
from tests.library.test_shell import FAMILY, sleepers, until
from tests.machine import SSH, Machine, check_possible, installation


@pytest.fixture
def talk(place, need):
    """Runs an async function with a client of a server that has these arguments."""
    need(not sandbox.obstacle(), "Landlock and seccomp")
    place.write("sub/a.txt", "text\n")

    async def connected(conversation, arguments):
        server = StdioServerParameters(
            command=str(BIN / "roshctl"), args=["mcp", *arguments], env=place.env, cwd=place.project
        )
        async with Client(server, read_timeout_seconds=120) as client:
            await conversation(client)

    return lambda conversation, *arguments: asyncio.run(connected(conversation, arguments))


async def run(client, command, **arguments):
    result = await client.call_tool("run", {"command": command, **arguments})
    return result.is_error, "".join(part.text for part in result.content)


async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


def test_lines_run_and_refusals_are_errors(talk, place):
    async def conversation(client):
        assert await run(client, "cd sub") == (False, "[no output]")
        assert await run(client, "cat a.txt", timeout=None) == (False, "text")
        assert await run(client, "grep -c x$ a.txt") == (False, "0\n[exit status 1]")
        failed, said = await run(client, "sed -i s/t/T/ a.txt")
        assert failed and "edits files in place" in said and "hint: " in said
        failed, said = await run(client, "seq 1000000")
        assert not failed and len(said) < 21_000 and "were cut out here" in said
        assert said.startswith("1\n2\n") and "\n1000000\n" in said
        failed, said = await run(client, "sleep 300", timeout=0.3)
        assert failed and "time-out" in said
        for mistake in ({"host": "web1"}, {"hosts": ["web1"]}, {"timeout": -1}, {"command": 1}):
            failed, said = await run(client, **{"command": "echo ran"} | mistake)
            assert failed and said.startswith("rosh: nothing was run: arguments")
        check = await client.call_tool("check", {"command": "rm a.txt"})
        assert not check.is_error and json.loads(check.content[0].text)["verdict"] == "ask"

    before = place.snapshot()
    talk(conversation)
    assert place.snapshot() == before


def test_a_cancelled_call_ends_its_line_and_holds_up_no_other(talk, place):
    async def conversation(client):
        slow = asyncio.ensure_future(run(client, FAMILY))
        await asyncio.to_thread(until, lambda: len(sleepers(place)) == 2)
        assert await run(client, "echo beside") == (False, "beside")
        slow.cancel()
        await asyncio.to_thread(until, lambda: not sleepers(place))

    talk(conversation)


def test_the_description_and_the_hint_follow_the_policy(talk, place):
    async def conversation(client):
        listed = await tools(client)
        assert listed["run"].annotations.read_only_hint is True
        assert "`strict`" in listed["run"].description
        rule = '[rules]\n"deploy *" = { verdict = "allow", confine = false }\n'
        place.write(place.config / "policy.toml", rule)
        listed = await tools(client)
        assert listed["run"].annotations.read_only_hint is False
        assert "`deploy *`" in listed["run"].description
        assert listed["check"].annotations.read_only_hint is True

    talk(conversation, "--policy", "strict")


def test_a_folder_whose_name_is_not_utf_8_does_not_end_the_server(talk, place):
    (place.project / "caf\udce9").mkdir()

    async def conversation(client):
        await run(client, "cd caf*")
        assert "caf\\xe9" in (await tools(client))["run"].description

    talk(conversation)


def test_the_project_of_the_named_folder_has_its_say(talk, place):
    place.write(place.home / "other/.rosh.toml", '[rules]\n"tac *" = "deny"\n')

    async def conversation(client):
        assert await run(client, "pwd") == (False, f"{place.home}/other")
        failed, text = await run(client, "tac a")
        assert failed and "denied" in text

    talk(conversation, "--folder", "~/other")


def test_a_server_that_asks_is_not_read_only(talk):
    async def conversation(client):
        assert (await tools(client))["run"].annotations.read_only_hint is False

    talk(conversation, "--ask")


@pytest.mark.parametrize(
    ("prelude", "arguments", "message"),
    [
        ("sys.modules['mcp'] = None", (), "pip install '.[mcp]'"),
        ("", ("--policy", "redonly"), "did you mean"),
        ("", ("--folder", "missing"), "not a folder"),
        ("", ("--ssh=-oProxyCommand=x",), "is not a host"),
    ],
)
def test_a_server_that_cannot_start_says_why(place, prelude, arguments, message):
    code = f"import sys\n{prelude}\nfrom rosh.ctl import main; main()"
    done = place.run(sys.executable, "-c", code, "mcp", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.fixture
def hosts(place, need, tmp_path_factory):
    """Two machines. The `ssh` on PATH is OpenSSH, started on the loopback of the one it names."""
    check_possible(need)
    with ExitStack() as stack:
        made = {
            name: stack.enter_context(Machine(installation(tmp_path_factory)))
            for name in ("one", "two")
        }
        script = '#!/bin/sh\ncase "$*" in\n'
        for name, machine in made.items():
            for account in ("reader", "plain"):
                machine.add_account(account)
            machine.write("/home/reader/name", f"I am {name}\n", "reader")
            machine.set_up("reader")
            machine.start_sshd()
            enter = shlex.join([*machine.enter, f"PATH={machine.env['PATH']}", *SSH])
            script += f'*@{name}\\ *) exec {enter} "$@" ;;\n'
        script += f'*) exec {enter} -p 1 "$@" ;;\nesac\n'  # nothing listens there
        place.write(place.top / "bin/ssh", script).chmod(0o755)
        place.env["PATH"] = f"{place.top}/bin:{place.env['PATH']}"
        yield made


def test_hosts_answer_side_by_side_and_only_a_locked_rosh_gets_a_line(talk, hosts):
    both, others = ["reader@one", "reader@two"], ["plain@one", "down"]

    async def conversation(client):
        assert (await tools(client))["run"].annotations.read_only_hint is True
        assert await run(client, "cat name", hosts=both) == (
            False,
            "== reader@one ==\nI am one\n== reader@two ==\nI am two\n",
        )
        assert await run(client, "cat sub/a.txt") == (False, "text")

        failed, said = await run(client, 'echo "it\'s"\ncat name', hosts=[*others, both[1]])
        plain, down, good = said.split("== ")[1:]
        assert not failed and good == "reader@two ==\nit's\nI am two\n"
        assert "not a locked rosh" in plain and "it's" not in plain
        assert "ssh failed" in down and "Connection refused" in down

        failed, said = await run(client, "touch made", hosts=[both[0], others[0]])
        assert failed and "`touch`" in said
        failed, said = await run(client, "echo begun; sleep 300", hosts=both[0], timeout=1)
        assert failed and "begun" in said and "seconds = 1" in said
        failed, said = await run(client, "ls", hosts=["root@one"])
        assert failed and "must be one of" in said

    talk(conversation, "--ssh", *both, *others)
    assert not list(hosts["one"].path("/home").glob("*/made"))
    assert hosts["one"].run("pgrep", "-x", "sleep").stdout == ""
