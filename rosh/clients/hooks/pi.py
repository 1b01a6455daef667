"""What rosh's extension for pi asks of roshctl. plugins/pi.js makes the event."""

import asyncio
from contextlib import suppress

from rosh import audit
from rosh.base import user
from rosh.base.text import escape, escape_rows
from rosh.clients.hooks.events import Event
from rosh.core.decide import Decision
from rosh.review import config, preview
from rosh.review.analysis import Analysis
from rosh.review.request import Request

_MODELS_WAIT = 20  # seconds; within the hook's patience


def answer(event: Event, decision: Decision) -> Event:
    """The question for pi's dialog, if a person may approve the line. Otherwise rosh runs it."""
    if not decision.approvable:
        return {}
    if event.get("approved"):
        audit.record(decision.text, decision.context, decision.judgement, user.name())
        return {"approved": True}
    request, environment = Request.make(decision), decision.context.inherited
    settings = config.load(environment)
    analysis = Analysis(request.masked, request.label, settings, environment)
    with suppress(TimeoutError):
        asyncio.run(asyncio.wait_for(analysis.run(), _MODELS_WAIT))
    if analysis.blocked:
        return {}
    rows = [
        escape_rows(request.text),
        "",
        *(
            f"{part.label}: {preview.part_sentence(part, settings.language)}"
            for part in request.parts
        ),
        *map(
            escape,
            filter(None, [preview.rating_sentence(analysis), preview.prose_sentence(analysis)]),
        ),
    ]
    return {
        "title": f"Run this outside rosh's sandbox? Risk: {analysis.label}",
        "question": "\n".join(rows),
    }
