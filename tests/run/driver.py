"""Runs a permit given as JSON on the command line, with no judge in the way."""

import json
import os
import sys

from rosh.base.call import Call
from rosh.base.errors import RunError
from rosh.run.permit import Permit
from rosh.run.process import pipes
from rosh.run.sandbox import landlock

given = json.loads(sys.argv[1])
landlock.NEWEST_ABI = given.pop("abi") or landlock.NEWEST_ABI
call = Call(tuple(given.pop("flags", ())), tuple(given.pop("arguments", ())))
for name in ("hidden", "opens"):
    given[name] = frozenset(given.get(name, ()))
try:
    os._exit(pipes.run(Permit(**given), call).status)
except RunError as error:
    print(f"RunError: {error}", file=sys.stderr, flush=True)
    os._exit(126)
