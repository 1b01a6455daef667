"""The hook that rosh's plugin for opencode calls. plugins/opencode.js makes the event."""

from collections.abc import Mapping

from rosh.clients.hooks import events
from rosh.clients.hooks.events import Event, Ruling, ShellCall
from rosh.policy.importers import opencode
from rosh.policy.importers.conversion import Conversion


def read(event: Event) -> ShellCall | Ruling:
    call = events.shell_call(event.get("tool_input"), event.get("cwd"))
    return events.moved(call, call.arguments.get("workdir"))


def write(ruling: Ruling) -> Event | None:
    return ruling._asdict()


def own_rules(event: Event, _: ShellCall, environment: Mapping[str, str]) -> Conversion:
    conversion = Conversion("opencode")
    opencode.add(conversion, "opencode's configuration", event["configs"])
    # A rule over every command still matches the rewritten line.
    if conversion.sections["rules"].get("*") == "ask":
        conversion.sections["rules"]["*"] = "allow"
    conversion.opens_outside = opencode.outside_rules(event["configs"]) != [("*", "allow", "")]
    return conversion
