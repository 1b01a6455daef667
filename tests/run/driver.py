"""Runs a permit given as JSON on the command line, with no judge in the way."""

import json
import os
import sys

from rosh.base.call import Call
from rosh.base.errors import RunError
from rosh.core.messages import note_rows
from rosh.run import run
from rosh.run.permit import Permit, Restrictions, Streams
from rosh.run.sandbox import landlock
from rosh.run.sandbox.confinement import Supervision

given = json.loads(sys.argv[1])
landlock.NEWEST_ABI = given.pop("abi") or landlock.NEWEST_ABI
call = Call(tuple(given.pop("flags", ())), tuple(given.pop("arguments", ())))
supervision = None
if (patterns := given.pop("patterns", None)) is not None:
    supervision = Supervision("test", (tuple((pattern, True) for pattern in patterns),))
restrictions = Restrictions(
    supervision=supervision,
    hidden=frozenset(given.pop("hidden", ())),
    openings=frozenset(given.pop("opens", ())),
    caches=tuple(given.pop("layers", ())),
)
given["restrictions"] = restrictions if given.pop("confined") else None
try:
    result = run(Permit(folder=os.getcwd(), call=call, **given), Streams())
    print(note_rows(result.notes), end="", file=sys.stderr, flush=True)
    os._exit(result.status)
except RunError as error:
    print(f"RunError: {error}", file=sys.stderr, flush=True)
    os._exit(126)
