"""Writes redis-cli's entries from a Redis server's own table of commands.

    redis.py redis-cli -p PORT

The default catalogue gets every command, so that any policy can explain it. The opt-in file takes
back the refusal of those that only read. Read the difference before you commit it.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

POLICIES = Path(__file__).resolve().parents[2] / "policies"

# The table flags only commands on keys as reading or writing. These lists are model-labelled.
INSPECTING = """
info ping echo time role lastsave client|list client|info client|id client|getname cluster|info
cluster|nodes cluster|slots cluster|shards cluster|links cluster|myid cluster|keyslot
cluster|replicas cluster|slaves cluster|countkeysinslot cluster|getkeysinslot command|count
command|docs command|info command|list config|get function|list function|stats latency|doctor
latency|graph latency|histogram latency|history latency|latest memory|doctor memory|stats
memory|malloc-stats module|list pubsub|channels pubsub|numpat pubsub|numsub pubsub|shardchannels
pubsub|shardnumsub script|exists slowlog|get slowlog|len acl|whoami acl|cat
""".split()  # noqa: SIM905
SECRET = ("acl|list", "acl|getuser", "acl|log", "acl|users", "monitor", "sync", "psync")
# Flagged as reading, but a script can hold up the server, and TOUCH changes what is evicted.
NOT_READING = ("eval_ro", "evalsha_ro", "fcall_ro", "touch")

HEAD = """
summary = "sends commands to a Redis server"
zh = "向 Redis 服务器发送命令"
syntax = "posix"
refuse = "contacts a database server"
hint = "the ops policy runs the commands that only read"
flags = "-h=TEXT -p=TEXT -s=TEXT -u=TEXT -n=TEXT -a=TEXT"
allows = ["redis-cli --version"]
refuses = ["redis-cli flushall"]
options."-v --version" = { summary = "show the version", lifts = true }
"""


class Kind(NamedTuple):
    summary: str
    zh: str
    reads: bool = False
    risk: str = "unsafe"


READS = Kind("reads keys", "读取键", reads=True)
INSPECTS = Kind("shows the server's state", "显示服务器状态", reads=True)
WRITES = Kind("changes or deletes data", "修改或删除数据")
REVEALS = Kind("can print credentials", "可能输出凭据")
ADMINISTERS = Kind("changes or holds up the server", "改变服务器状态或使其阻塞")
OTHER = Kind("is not a command that only reads", "不是只读命令", risk="")


def kind_of(command: list[Any]) -> Kind:
    name, flags, categories, keys = command[0], command[2], command[6], command[8]
    if name in INSPECTING:
        return INSPECTS
    if name in SECRET:
        return REVEALS
    if "write" in flags or any("RO" not in key["flags"] for key in keys if "readonly" in flags):
        return WRITES
    if "readonly" in flags and name not in NOT_READING:
        return READS
    return ADMINISTERS if {"@admin", "@dangerous"}.intersection(categories) else OTHER


def inline(fields: dict[str, object]) -> str:
    pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    return "{ " + ", ".join(pairs) + " }"


def described(command: list[Any]) -> str:
    name, kind = command[0].rpartition("|")[2], kind_of(command)
    fields: dict[str, object] = {"aliases": [name.upper()], "summary": kind.summary, "zh": kind.zh}
    if kind.reads:
        fields |= {"refuse": "contacts a database server", "hint": "the ops policy runs it"}
    else:
        fields |= {"refuse": kind.summary, "risk": kind.risk}
    return f"{name} = {inline(fields)}"


def lifted(command: list[Any]) -> str:
    fields = {"refuse": "", "syntax": "none", "operands": ["TEXT..."]}
    return f"{command[0].rpartition('|')[2]} = {inline(fields)}"


def rows(commands: list[list[Any]], opt_in: bool) -> Iterator[str]:
    def listed(family: list[list[Any]]) -> list[str]:
        leaves = sorted(command for command in family if not command[9])
        if opt_in:
            return [lifted(command) for command in leaves if kind_of(command).reads]
        return [described(command) for command in leaves]

    yield from ("", "[subcommands]", *listed(commands))
    for command in sorted(commands):
        name, children = command[0], listed(command[9])
        if children and not opt_in:
            yield from ("", f"[subcommands.{name}]", f'aliases = ["{name.upper()}"]')
            yield from ('summary = "is a family of commands"', 'zh = "一组命令"')
            yield 'refuse = "needs a subcommand"'
        if children:
            yield from ("", f"[subcommands.{name}.subcommands]", *children)


def main(*client: str) -> None:
    commands = json.loads(subprocess.check_output([*client, "--json", "command"]))
    server = subprocess.check_output([*client, "info", "server"], text=True)
    version = server.partition("redis_version:")[2].split()[0]
    title = f"# Written by scripts/databases/redis.py from Redis {version}. Do not edit."
    default = [title, HEAD.strip(), *rows(commands, opt_in=False)]
    (POLICIES / "commands/redis-cli.toml").write_text("\n".join(default) + "\n")
    opt_in = [title, *rows(commands, opt_in=True)]
    (POLICIES / "extras/redis/redis-cli.toml").write_text("\n".join(opt_in) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
