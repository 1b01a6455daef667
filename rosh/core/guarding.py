"""Making a line's programs start through their guards. See rosh.guard."""

from __future__ import annotations

import os
import sys

from rosh import guard
from rosh.base.errors import RunError
from rosh.core.decide import Decision
from rosh.guard.rules import Rules
from rosh.judge.files.secrets import Secrets
from rosh.run.permit import Permit


def guarded(permit: Permit, decision: Decision, programs: list[str]) -> Permit:
    """The permit with the guards of these programs first on PATH, and the rules that they need."""
    context = decision.context
    folders = [guard.path_folder(program) for program in programs]
    for program, folder in zip(programs, folders, strict=True):
        # Bash would silently skip such a guard, and start the real program.
        if ":" in folder or not os.access(f"{folder}/{program}", os.X_OK):
            raise RunError(f"nothing was run: {folder}/{program} cannot be started; reinstall rosh")
    layers = Secrets.of(context.policy, context.home, decision.disk).patterns()
    rules = Rules(tuple(layer[::-1] for layer in layers))
    variables = {
        "PATH": ":".join([*folders, permit.environment["PATH"]]),
        guard.PATH: ":".join(folders),
        guard.SCRATCH: f"$TMPDIR/{guard.OWN_FOLDER}",
        guard.PYTHON: sys.executable,
        guard.RULES: rules.encode(),
    }
    return permit._replace(
        environment={**permit.environment, **variables}, files={**permit.files, guard.NOTES: b""}
    )
