"""Runs a permit in this process, with no judge in the way."""

import os

from rosh.base.call import Call
from rosh.run import run
from rosh.run.permit import Permit, Restrictions, Streams

CONFINED = Restrictions()
OVERLAID = Restrictions(openings=frozenset({"overlay"}))


def run_by_hand(text, environment, restrictions=CONFINED, call=Call(), **fields):  # noqa: B008
    folder = call.state.folder if call.state else os.getcwd()
    return run(Permit(text, folder, environment, restrictions, call=call, **fields), Streams())
