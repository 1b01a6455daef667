"""The two tools, on the official SDK's server."""

import asyncio
import json
from dataclasses import asdict
from typing import Any

import fastjsonschema
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from rosh import __version__
from rosh.base.errors import PolicyError
from rosh.base.text import escape, escape_rows
from rosh.ctl.mcp import ssh
from rosh.library.results import Result
from rosh.library.shell import Shell

_TIMEOUT, _LONGEST_TIMEOUT = 120, 3600  # seconds
_MAX_OUTPUT = 20_000  # bytes of each stream; clients refuse a result of much more
_LEAST_OUTPUT = 2_000  # for each of many hosts
_COMMAND = {"type": "string", "description": "A line of bash."}
_CHECK = (
    "Say whether `run` would allow a line on this machine, and if not, why. Nothing is run. "
    "There is no need to check first: `run` refuses with the same reasons."
)


class Tools:
    def __init__(self, shell: Shell, hosts: list[str], asks: bool) -> None:
        """With `asks`, a person can approve a line that changes things."""
        self._shell, self._hosts, self._asks = shell, hosts, asks
        self._schemas = {"run": _schema(self._run_options()), "check": _schema({})}
        self._validators = {name: fastjsonschema.compile(s) for name, s in self._schemas.items()}

    def _run_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {
            "timeout": {
                "type": "number",
                "exclusiveMinimum": 0,
                "maximum": _LONGEST_TIMEOUT,
                "description": f"Seconds after which the line is ended. The default is {_TIMEOUT}.",
            }
        }
        if self._hosts:
            options["hosts"] = {
                "type": "array",
                "items": {"type": "string", "enum": self._hosts},
                "minItems": 1,
                "description": "Run it on these hosts, side by side, and not on this machine.",
            }
        return options

    def listed(self) -> list[types.Tool]:
        sentences = [
            "Run a line of bash, and give its output.",
            " ".join(self._shell.instructions().split()),
            f"The shell is in {self._shell.folder}.",
            "The folder and variables last from line to line. Functions and options do not.",
        ]
        if self._hosts:
            sentences.append(
                f"With `hosts` it runs on any of {', '.join(self._hosts)}, each under its own "
                "read-only policy. There every line starts afresh, in the account's home folder."
            )
        read_only = self._shell.is_read_only() and not self._asks
        return [
            self._tool("run", " ".join(sentences), read_only),
            self._tool("check", _CHECK, read_only=True),
        ]

    def _tool(self, name: str, description: str, read_only: bool) -> types.Tool:
        return types.Tool(
            name=name,
            description=escape(description),  # a path that is not UTF-8 cannot be sent as JSON
            input_schema=self._schemas[name],
            annotations=types.ToolAnnotations(read_only_hint=read_only),
        )

    async def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        if name not in self._schemas:
            return _error(f"there is no tool `{name}`; there are `run` and `check`")
        # Models often give null for what they leave out, and one host without its list.
        arguments = {key: value for key, value in arguments.items() if value is not None}
        if isinstance(arguments.get("hosts"), str):
            arguments["hosts"] = [arguments["hosts"]]
        try:
            self._validators[name](arguments)
        except fastjsonschema.JsonSchemaValueException as error:
            return _error(f"nothing was run: {error.message.replace('data', 'arguments', 1)}")
        try:
            return await (self._run if name == "run" else self._check)(**arguments)
        except (PolicyError, OSError) as error:
            return _error(str(error))

    async def _check(self, command: str) -> types.CallToolResult:
        check = await asyncio.to_thread(self._shell.check, command)
        return _answer([json.dumps(asdict(check))], failed=False)

    async def _run(
        self, command: str, timeout: float = _TIMEOUT, hosts: list[str] | None = None
    ) -> types.CallToolResult:
        if not hosts:
            result = await self._shell.arun(command, timeout, max_output=_MAX_OUTPUT)
            return _answer([result.text], _failed(result))
        hosts = list(dict.fromkeys(hosts))
        share = max(_MAX_OUTPUT // len(hosts), _LEAST_OUTPUT)
        results = await asyncio.gather(*(ssh.run(host, command, timeout, share) for host in hosts))
        texts = [f"== {host} ==\n{r.text}\n" for host, r in zip(hosts, results, strict=True)]
        # A client may drop an error's content, so the call fails only if every host does.
        return _answer(texts, all(map(_failed, results)))


def _schema(options: dict[str, Any]) -> dict[str, Any]:
    """No other key may pass: with a misspelt `hosts`, a line would run on the wrong machine."""
    properties = {"command": _COMMAND, **options}
    return {
        "type": "object",
        "properties": properties,
        "required": ["command"],
        "additionalProperties": False,
    }


def _failed(result: Result) -> bool:
    """Whether the line was refused or cut off. A status such as grep's 1 is a normal answer."""
    return result.refused or any(note.code == "limit" for note in result.notes)


def _answer(texts: list[str], failed: bool) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=text) for text in texts], is_error=failed
    )


def _error(message: str) -> types.CallToolResult:
    return _answer([f"rosh: {escape_rows(message)}"], failed=True)


async def serve(tools: Tools) -> None:
    """Returns when the client closes standard input."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await asyncio.to_thread(tools.listed))

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        return await tools.call(request.name, request.arguments or {})

    server = Server("rosh", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
