"""What becomes of a request: it runs with its opening, runs inside the line, or is refused."""

from __future__ import annotations

import os

from rosh.base.call import Call
from rosh.base.notes import Note, listing
from rosh.base.paths import inside
from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.broker import pins, places, spelling
from rosh.broker.line import Line
from rosh.broker.request import Request
from rosh.core.decide import Decision, decide
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.context import Context
from rosh.judge.needs import Brokered
from rosh.judge.reasons import Reason


def rule(line: Line, request: Request) -> Decision | None:
    """The decision on a command. None means that it runs in the line's own sandbox."""
    fitting = [command for command in line.commands if spelling.fits(command.words, request.words)]
    if not fitting and line.overlay:
        return None  # a script's own use of the program
    environment = _environment(line.context, request)
    words_spelled = any(UNKNOWN not in "".join(command.words) for command in fitting)
    literal = words_spelled and all(_is_spelled(line, *pair) for pair in environment.items())
    looks = all(command.only_looks for command in fitting)
    context = line.context._replace(
        folder=request.folder if looks else _shared_folder(line, request.folder),
        environment=environment,
        call=Call(),
        brokered="literal" if literal else "computed",
    )
    disk = places.WatchedDisk(context.folder, context.environment["PATH"])
    decision = decide(pins.text_of(request.words), context, disk, offline=looks)
    judgement = decision.judgement
    if not judgement.needs.brokered:
        return decision if fitting and judgement.refusals else None
    command = judgement.needs.brokered[-1]
    if not fitting or (looks and not command.only_looks):
        return _refused(decision, "the line does not spell this out") if command.openings else None
    if "overlay" in judgement.needs.openings:
        return _refused(decision, "with these arguments it needs an overlay")
    if command.only_looks:
        return None if any(d.code == "project-program" for d in judgement.doubts) else decision
    return _rule_on_privileged(line, request, command, decision, disk)


def _rule_on_privileged(
    line: Line, request: Request, command: Brokered, decision: Decision, disk: places.WatchedDisk
) -> Decision | None:
    folder = decision.context.folder
    if _stays_inside(line, request, command, decision):
        return None
    if folder != request.folder and not command.destinations:
        return _unshared(decision, command, request.folder)
    if path := _own_path(line, request, command, disk, folder):
        return _unshared(decision, command, path)
    if decision.lookups:
        from rosh.core.hosts import failures

        judgement = decision.judgement.refused_for(*failures(decision.lookups))
        decision = decision._replace(judgement=judgement)
    return decision if decision.judgement.refusals else _pinned(request, command, decision)


def notes(line: Line, request: Request) -> list[Note]:
    """An overlay lets a line export any variable, and a brokered command does not get those."""
    given, ours = request.environment, line.context.environment
    names = sorted(name for name in line.kept_back if given.get(name) not in (None, ours.get(name)))
    message = f"`{request.words[0]}` ran outside the overlay, and so without {listing(names)}"
    return [Note("setting", message)] if names else []


def _shared_folder(line: Line, folder: str) -> str:
    """The nearest folder that is on the real disk, and that no line can change."""
    folder = os.path.realpath(os.path.join("/", folder))
    while not os.path.isdir(folder) or (line.scratches and inside(folder, line.scratches)):
        folder = os.path.dirname(folder)
    return folder


def _environment(context: Context, request: Request) -> dict[str, str]:
    """The policy's environment, with the line's values for the variables that it may export."""
    rules = context.policy.variables

    def passes(name: str) -> bool:
        return matches_any(rules.exportable, name) and not matches_any(rules.protected, name)

    ours, theirs = context.environment, request.environment
    environment = dict(ours)
    for name in {name for name, _ in ours.items() ^ theirs.items() if passes(name)}:
        if name in theirs:
            environment[name] = theirs[name]
        else:
            del environment[name]
    return environment


def _is_spelled(line: Line, name: str, value: str) -> bool:
    """Whether the value was not computed. A computed one could leak data, as ssh sends LANG."""
    state = line.context.call.state
    before = {**line.context.environment, **state.variables} if state else line.context.environment
    size = name in ("COLUMNS", "LINES") and len(value) <= 4  # `watch` sets these
    return before.get(name) == value or value in line.text or size


def _stays_inside(line: Line, request: Request, command: Brokered, decision: Decision) -> bool:
    """Whether the command is to run in the line's own sandbox after all."""
    if not command.openings:
        # It wanted only a credential. If that is all that is refused, it runs without one.
        return {reason.code for reason in decision.judgement.refusals} == {"opening"}
    ports = {destination.port for destination in command.destinations}
    if not (line.overlay and command.is_local) or 0 in ports:
        return False
    if decision.judgement.verdict == "deny":
        return False
    # If nobody listens on the port yet, assume that the line's own server is still starting.
    hosts_alone = places.served_ports("self") - places.served_ports(request.client)
    return ports.isdisjoint(hosts_alone)


def _own_path(
    line: Line, request: Request, command: Brokered, disk: places.WatchedDisk, folder: str
) -> str | None:
    """A file that the command would read, and that the line has changed or could swap."""
    if line.scratches and (path := disk.within(line.scratches)):
        return path
    if not line.overlay:
        return None
    consulted = command.entry.consults
    return disk.differing(request.root) or places.differing_by_name(
        request.root, folder, line.context.workspace, consulted
    )


def _unshared(decision: Decision, command: Brokered, path: str) -> Decision:
    path = path.removeprefix(f"{decision.context.folder}/")
    message = (
        f"`{command.entry.name}` runs outside the line's sandbox,"
        f" and does not see {quoted(path)} as the line does"
    )
    return _refused(decision, message)


def _refused(decision: Decision, message: str) -> Decision:
    reason = Reason("ask", "opening", message, 0, len(decision.text))
    return decision._replace(judgement=decision.judgement.refused_for(reason))


def _pinned(request: Request, command: Brokered, decision: Decision) -> Decision:
    words = pins.with_addresses(request.words, command, decision)
    if words != request.words:
        # The names have passed the rules over hosts, which need not allow their addresses too.
        policy = decision.context.policy._replace(hosts=())
        context = decision.context._replace(policy=policy, brokered="literal")
        lookups = decision.lookups
        decision = decide(pins.text_of(words), context, offline=True)._replace(lookups=lookups)
    pins.add(words, command, decision)
    return decision
