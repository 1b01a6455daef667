"""Starting bash as a permit demands. Every runner goes through here:

    launch = Launch(permit)             # in rosh; raises RunError
    try:
        ... fork, and in the process that is to become bash:
            launch.start()              # never returns, but may raise RunError
        ... wait for it, and then in rosh:
        return launch.finish(shell_status(wait_status))
    finally:
        launch.close()

`start` needs none of rosh's descriptors, so the child may close them all first. It looks at
descriptors 0 to 2, so call it once those are in place. After a RunError from `start` nothing has
run: the child must hand the message to rosh and `os._exit`.
"""

from __future__ import annotations

import os

from rosh.base.call import Call
from rosh.base.errors import RunError
from rosh.base.text import shell_word
from rosh.run import sandbox, scratch
from rosh.run.limits import Watch
from rosh.run.permit import Permit, Restrictions, Result
from rosh.run.sandbox.confinement import JOURNAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn

    from rosh.run.overlay.lasting import InDraft
    from rosh.run.overlay.throwaway import Overlay
else:
    import _signal as signal  # the same, without the enums that take a millisecond to build

_BASHES = (
    "/bin/bash",
    "/usr/bin/bash",
    "/usr/local/bin/bash",
    "/run/current-system/sw/bin/bash",
)
_IN_SCRATCH = "$TMPDIR/"  # how a value of the permit's names a path in the scratch folder
_LONGEST_ARGUMENT = 120_000  # bytes; the kernel takes 128 KiB, and a prefix may be added


def find_bash() -> str:
    """The real bash. PATH may lead to a link to rosh, which is a script and so is passed over."""
    for path in _BASHES:
        try:
            with open(path, "rb", buffering=0) as file:
                if file.read(4) == b"\x7fELF":
                    return path
        except OSError:
            continue
    raise RunError(f"nothing was run: bash is not at any of {', '.join(_BASHES)}")


def _enter(folder: str) -> None:
    """A process can stay in a folder that its account could not reach by name, or a deleted one."""
    try:
        os.chdir(folder)
    except (PermissionError, FileNotFoundError):
        if os.readlink("/proc/self/cwd") != folder:
            raise


def _overlay_for(
    permit: Permit, restrictions: Restrictions, folder: scratch.Scratch
) -> Overlay | InDraft:
    if restrictions.draft:
        from rosh.run.overlay.lasting import InDraft

        return InDraft(permit, restrictions, folder, restrictions.draft)
    from rosh.run.overlay.throwaway import Overlay

    return Overlay(permit, restrictions, folder)


class Launch:
    """One run of one permit: its scratch folder, its state channel, and bash's arguments."""

    def __init__(self, permit: Permit) -> None:
        self._permit = permit
        self._program, self._environment = find_bash(), dict(permit.environment)
        self._scratch: scratch.Scratch | None = None
        self._overlay: Overlay | InDraft | None = None
        self.draft = permit.restrictions.draft if permit.restrictions else None
        self._report: int | None = None
        self._journal: int | None = None
        self._guard_notes: int | None = None
        try:
            self._prepare(permit.call)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise RunError(f"nothing was run: {error}") from None
            raise

    def _prepare(self, call: Call) -> None:
        permit, environment = self._permit, self._environment
        if permit.restrictions and (obstacle := sandbox.obstacle()):
            raise RunError(f"nothing was run: there is no sandbox, since {obstacle}")
        if "\0" in permit.text:
            raise RunError("nothing was run: bash cannot be given a NUL character")
        long = len(os.fsencode(permit.text)) > _LONGEST_ARGUMENT
        furnished = any(value.startswith(_IN_SCRATCH) for value in environment.values())
        if (
            permit.restrictions
            or permit.companion
            or permit.git_index
            or call.state
            or long
            or furnished
        ):
            self._scratch = scratch.make(environment.get("TMPDIR"), permit.workspace)
        supervision = permit.restrictions and permit.restrictions.supervision
        if supervision and supervision.sends:
            scratch.required(self._scratch)  # for the journal, from which the log has the files
        if permit.restrictions and self._scratch:
            environment["TMPDIR"] = self._scratch.path
            if supervision:
                self._journal = os.open(self._scratch.create(JOURNAL), os.O_RDONLY)
        if furnished:
            self._furnish(scratch.required(self._scratch))
        if permit.git_index:
            # Git trusts an entry only if it is older than the index, so the copy keeps its time.
            copy = scratch.required(self._scratch).copy(permit.git_index, ".rosh-index")
            environment["GIT_INDEX_FILE"] = copy
        if permit.companion:
            permit.companion.prepare(self._scratch.path if self._scratch else None, environment)
        environment["PWD"] = permit.folder
        text = self._with_prelude(call, long) if call.state or long else permit.text
        options = ["--norc", "--noprofile", *call.flags, "-c", "--"]
        self._arguments = ["bash", *options, text, *call.arguments]
        if permit.restrictions and "overlay" in permit.restrictions.openings:
            environment["TMPDIR"] = "/tmp"
            self._overlay = _overlay_for(
                permit, permit.restrictions, scratch.required(self._scratch)
            )
            self._overlay.plan(self._program, self._arguments, environment)

    def _furnish(self, folder: scratch.Scratch) -> None:
        """Make the permit's files, and give the variables that lead here their real paths."""
        from rosh import guard

        for name, content in self._permit.files.items():
            path = folder.create(name, content)
            if name == guard.NOTES:
                self._guard_notes = os.open(path, os.O_RDONLY)
        for name, value in self._environment.items():
            if value.startswith(_IN_SCRATCH):
                self._environment[name] = f"{folder.path}/{value.removeprefix(_IN_SCRATCH)}"

    def _with_prelude(self, call: Call, long: bool) -> str:
        """All that comes before the text is on its first line, so its line numbers hold."""
        from rosh.run import state

        folder, text = scratch.required(self._scratch), self._permit.text
        prelude, status = "", call.state.status & 0xFF if call.state else 0
        if call.state:
            report = folder.create(".rosh-state")
            self._report = os.open(report, os.O_RDONLY)
            prelude = state.script(call.state, report)
        # Before && a failure sets $? without tripping -e, and the redirect hides it from -x.
        first = f"{{ (builtin exit {status}) && builtin :; }} 2>/dev/null; " if status else ""
        if long:
            forget = "{ builtin unset __rosh_text; } 2>/dev/null; "
            whole = folder.create(".rosh-text", os.fsencode(forget + first + text))
            prelude += f"builtin mapfile -d '' __rosh_text <{shell_word(whole)}\n"
            first, text = "", 'builtin eval "$__rosh_text"'
        path = shell_word(folder.create(".rosh-start", os.fsencode(prelude)))
        return f"{{ builtin source {path} || builtin :; }} 2>/dev/null; {first}{text}"

    def start(self) -> NoReturn:
        """Confine this process, if the permit says so, and become bash."""
        permit = self._permit
        doing = f"cannot enter {permit.folder}"
        try:
            if not self.draft:  # which may have a folder that the disk lacks
                _enter(permit.folder)
            if permit.companion:
                doing = "cannot start the broker"
                permit.companion.start()
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these two
                signal.signal(number, signal.SIG_DFL)
            if self._overlay:
                doing = "cannot enter the draft" if self.draft else "cannot start bubblewrap"
                self._overlay.start()
            if permit.restrictions:
                doing = "the sandbox could not be set up"
                own = (self._scratch.path,) if self._scratch else ()
                journal = f"{own[0]}/{JOURNAL}" if own else None
                confinement = sandbox.confinement_for(permit.restrictions, own, journal=journal)
                sandbox.system().confine(confinement)
            doing = f"cannot start {self._program}"
            os.execve(self._program, self._arguments, self._environment)
        except (OSError, ValueError) as error:
            cause = (error.strerror or error) if isinstance(error, OSError) else error
            raise RunError(f"nothing was run: {doing}: {cause}") from None

    def finish(self, status: int) -> Result:
        """Collect what the line left, once bash has ended with `status`.

        After an overlay this may raise RunError.
        """
        notes = self._overlay.finish(status) if self._overlay else ()
        sent: tuple[str, ...] = ()
        if self._journal is not None:
            from rosh.run.supervisor import journal
            from rosh.run.supervisor.notes import notes_on

            notes = (*notes_on(self._permit, self._journal, status), *notes)
            sent = tuple(journal.read(self._journal, failed=False).get("sent", ()))
        if self._guard_notes is not None:
            from rosh.guard.notes import collect

            notes = (*collect(self._guard_notes), *notes)
        if (restrictions := self._permit.restrictions) and restrictions.no_overlay:
            from rosh.run.overlay import missed

            notes = missed.with_the_fix(notes, restrictions, status)
        return self._reported(status)._replace(notes=notes, sent=sent)

    def _reported(self, status: int) -> Result:
        if self._report is None:
            return Result(status)
        from rosh.run import state

        size = min(os.fstat(self._report).st_size, state.MOST_BYTES + 1)
        return state.parse(os.pread(self._report, size, 0), status, self._environment)

    def watch(self) -> Watch:
        """For the process that the line descends from, at the moment when the line starts."""
        folders = [self._scratch.path] if self._scratch else []
        since = 0
        if self.draft:
            folders += map(self.draft.path, ("changes", "caches", "tmp"))
            since = self.draft.last_start()
        return Watch(self._permit.limits, folders, self._overlay is not None, since)

    def leaves_a_supervisor(self) -> bool:
        """Whether the one child that can outlive bash is the supervisor of its background jobs."""
        restrictions = self._permit.restrictions
        return bool(restrictions and restrictions.supervision and not self._overlay)

    def locks(self) -> list[int]:
        """The descriptors that a process must keep open, if the scratch folder outlives rosh."""
        return [self._scratch.lock] if self._scratch else []

    def remove_scratch(self) -> None:
        """For a process that outlives rosh. `finish` still works afterwards."""
        if self._scratch:
            self._scratch.remove()

    def close(self, in_use: bool = False) -> None:
        """Call once. With `in_use`, the scratch folder stays for the line's background jobs."""
        if self._overlay:
            self._overlay.close()
        for descriptor in (self._report, self._guard_notes, self._journal):
            if descriptor is not None:
                os.close(descriptor)
        if self._scratch:
            if not in_use:
                self._scratch.remove()
            self._scratch.release()
