"""Trying a waiting line, to show a person what it would change.

The waiting shell runs the trial, since it holds the policy. The line runs in a hidden draft, which
is discarded afterwards.
"""

import json
import os
import signal
import tempfile
from contextlib import suppress
from typing import Any, NamedTuple

from rosh.base.errors import RunError, UsageError
from rosh.core import grant
from rosh.core.decide import Decision
from rosh.run import run
from rosh.run.children import close_all_but
from rosh.run.permit import Streams

SECONDS = 20
_MOST_CHANGES = 200
_LAST_OUTPUT = 300  # bytes
_UNLISTED = {"git": "git's own files", "ignored": "ignored by git", "secret": "a secret"}


class Trial(NamedTuple):
    outcome: str  # a sentence
    changes: tuple[str, ...] = ()  # a row for each changed path, up to _MOST_CHANGES
    remarks: tuple[str, ...] = ()  # why the real run may do more

    @classmethod
    def decode(cls, data: Any) -> "Trial":
        """Raises ValueError or TypeError for anything but a trial."""
        outcome, changes, remarks = data
        return cls(str(outcome), tuple(map(str, changes)), tuple(map(str, remarks)))


class Attempt:
    """A trial in a child process, so that an answer need not wait for it."""

    def __init__(self, decision: Decision) -> None:
        self._results, writer = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                _serve(decision, writer)
            finally:
                os._exit(0)
        os.close(writer)

    def fileno(self) -> int:
        """Readable once the trial is over."""
        return self._results

    def result(self) -> Trial:
        with open(self._results, "rb", closefd=False) as results:
            said = results.readline()
        return Trial.decode(json.loads(said)) if said else Trial("The trial broke off.")

    def close(self) -> None:
        with suppress(ProcessLookupError, ChildProcessError):  # the caller may ignore SIGCHLD
            os.kill(self._child, signal.SIGTERM)
            os.waitpid(self._child, 0)
        os.close(self._results)


def _serve(decision: Decision, results: int) -> None:
    os.setsid()  # the line gets nothing of the caller's: no terminal, and none of its input
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    close_all_but(0, 1, 2, results)
    try:
        trial = _try(decision)
    except (RunError, UsageError, OSError) as error:
        trial = Trial(f"There can be no trial: {error}")
    with open(results, "w") as file:
        print(json.dumps(trial), file=file)


def _try(decision: Decision) -> Trial:
    from rosh.draft import clearing, holder, patch, store
    from rosh.draft.changes import compare

    context = decision.context
    if obstacle := context.no_sandbox or context.no_overlay():
        raise RunError(obstacle)
    if not context.workspace:
        raise RunError("the line is in no workspace")
    draft = store.for_trial(context.trusted, context.workspace)
    try:
        with open(os.devnull, "rb") as nothing, tempfile.TemporaryFile() as output:
            streams = Streams(nothing.fileno(), output.fileno(), output.fileno())
            result = run(grant.trial(decision, draft, SECONDS), streams)
            output.seek(max(0, os.fstat(output.fileno()).st_size - _LAST_OUTPUT))
            last_rows = output.read().decode(errors="replace").strip().splitlines()[-1:]
        with store.turn(draft):
            holder.stop(draft.path())
            found = compare(draft, context.environment, lambda path: False)
            edits = patch.edits(found.changes)
            rows = [": ".join(patch.summary(edit)) for edit in edits[:_MOST_CHANGES]]
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with store.turn(draft):
            if draft.exists():
                clearing.discard(draft)
    others = [f"{path}: {_UNLISTED.get(hold, 'new')}" for path, hold in found.held.items()]
    folders = [
        f"{path}/: {'deleted' if not new else 'mode changed' if old else 'new'}"
        for path, old, new, *_ in found.changes
        if all(side.is_folder for side in (old, new) if side)
    ]
    count = len(edits) + len(others) + len(folders)
    changed = {0: "nothing", 1: "1 path"}.get(count, f"{count} paths")
    remarks = [note.message for note in result.notes if note.code != "draft"]
    return Trial(
        f"In a trial it changed {changed} in the workspace, and ended with status {result.status}.",
        tuple([*rows, *others, *folders][:_MOST_CHANGES]),
        (*remarks, *(f"its last output: {row}" for row in last_rows if result.status)),
    )
