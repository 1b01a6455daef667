"""Writes the entry for az from the Azure CLI's own table of commands.

Run it with the Python that has azure-cli, and read the difference before you commit it.
"""

import re
from collections.abc import Iterator

from azure.cli.core import __version__, get_default_cli
from azure.cli.core.file_util import create_invoker_and_load_cmds_and_args
from entries import Command, Grammar, Guard, write

# A name alone proves nothing, so read through a group's commands before you add it.
GROUPS = """
account acr advisor aks appservice backup consumption container containerapp cosmosdb deployment
disk eventhubs functionapp group identity image keyvault lock monitor mysql network policy postgres
provider redis resource role servicebus sig snapshot sql storage tag vm vmss webapp ad
"""
READS = re.compile(r"(list|show)(-.*)?|exists|get-(instance-view|upgrades|versions|boot-log)")
# The table does not say what a command prints.
SECRETS = re.compile(
    r".* (keys \S+|list-(.*-)?keys|\S*connection-strings?( list)?|list-publishing-.*|secret show.*)"
    r"|acr (credential show|webhook list-events)|.* (auth|authorization) (\S+ )?(list|show)"
    r"|(webapp|functionapp) (config (appsettings|backup|container|storage-account)"
    r"|deployment (container|source|user)) .*"
    r"|containerapp (env dapr-component|github-action) .*"
    r"|network (vpn-connection (show|show-device-config-script|shared-key show)|.* show-url)"
)
# These first register a provider, or send the login to a server that any value can name.
SKIPPED = re.compile(
    r"account management-group .*|(aks|containerapp|functionapp|webapp) connection .*"
    r"|vm monitor log .*|acr (artifact-streaming|helm|manifest|repository) .*"
    r"|cosmosdb (collection|database) .*"
)
LEFT_OUT = re.compile(
    r"--(show-(secrets|values)|with-secure-properties|include-user-data"  # reveal secrets
    r"|refresh|rescan|acquire-policy-token|change-reference|defer"  # start work
    r"|(blob|file|queue|table)-endpoint|blob-url|connection-string|url-connection|kid"  # servers
    r"|account-key|sas-token|(.*-)?password|cert|filepath)"
)
SWITCH_ACTIONS = ("store_true", "store_false", "store_const", "count")

GRAMMAR = Grammar(
    "az",
    # Any value can be @PATH or KEY=@PATH.
    Guard("sends a file's content, picks a server, or is an option", ("-*", "@*", "*=@*", "*://*")),
    left_out=LEFT_OUT,
    hostnames=re.compile(r"--(account|vault|hsm)-name"),
    positional=False,
)


def options(command) -> dict[str, bool]:
    found = {}
    for argument in command.arguments.values():
        settings = argument.type.settings
        # With nargs, as in `--all [true]`, the value is optional.
        optional = settings.get("nargs") in (0, "?") or settings.get("action") in SWITCH_ACTIONS
        # A deprecated spelling is an object.
        names = [getattr(each, "target", each) for each in settings.get("options_list") or ()]
        # An option that is left out takes its other spellings with it.
        for name in list(filter(LEFT_OUT.fullmatch, names)) or names:
            if re.fullmatch(r"-\w|--[a-z][\w-]*", name):
                found[name] = not optional
    return found


def commands() -> Iterator[Command]:
    cli = get_default_cli()
    create_invoker_and_load_cmds_and_args(cli)
    for name, command in cli.invocation.commands_loader.command_table.items():
        words = tuple(name.split())
        if (
            words[0] in GROUPS.split()
            and READS.fullmatch(words[-1])
            and not SKIPPED.fullmatch(name)
        ):
            yield Command(words, options(command), bool(SECRETS.fullmatch(name)))


write(GRAMMAR, __version__, commands())
