"""roshctl explain: what a line does and how risky it is. Nothing is run."""

import argparse
import asyncio
import dataclasses
import json

from rosh.base import process
from rosh.base.text import escape, escape_rows
from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.review import config
from rosh.review.analysis import Analysis, Rating
from rosh.review.models import CallError
from rosh.review.preview import caption, part_sentence, prose_sentence, rating_sentence
from rosh.review.request import Request


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("line", metavar="LINE", help="the line to explain, as one argument")
    parser.add_argument("--lang", choices=("en", "zh"), help="English or Simplified Chinese")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--policy", metavar="NAME|FILE", help="use this policy")
    parser.add_argument("--offline", action="store_true", help="call no configured model")


def run(arguments: argparse.Namespace) -> int:
    environment, folder = process.environment(), process.folder()
    settings = config.load(environment)
    if arguments.offline:
        settings = dataclasses.replace(settings, explainer=None, classifier=None)
    if arguments.lang:
        explainer = settings.explainer and dataclasses.replace(settings.explainer, language="")
        settings = dataclasses.replace(settings, language=arguments.lang, explainer=explainer)
    decision = decide(arguments.line, load_context(environment, folder, arguments.policy))
    judgement, request = decision.judgement, Request.make(decision)
    analysis = Analysis(request.masked, request.label, settings, environment)
    if arguments.json:
        asyncio.run(analysis.run())
        print(json.dumps(_as_json(request, judgement.verdict, analysis)))
        return 0
    for part in request.parts:
        print(f"{part.label:8} {part_sentence(part, settings.language)}", flush=True)
    asyncio.run(analysis.run())
    for sentence in filter(None, (prose_sentence(analysis), rating_sentence(analysis))):
        print(escape_rows(sentence, "  "))
    print(caption("risk", analysis) + analysis.label)
    print(caption("verdict", analysis) + judgement.verdict)
    return 0


def _as_json(request: Request, verdict: str, analysis: Analysis) -> dict[str, object]:
    language = analysis.config.language
    return {
        "verdict": verdict,
        "label": analysis.label,
        "language": language,
        "explanation": "\n".join(part_sentence(part, language) for part in request.parts),
        "parts": [
            {
                "name": escape(part.name),
                "text": escape(getattr(part, language)),
                "label": part.label,
            }
            for part in request.parts
        ],
        "model": _result(analysis.prose),
        "classifier": _result(analysis.rating),
    }


def _result(result: str | Rating | CallError | None) -> dict[str, object] | None:
    match result:
        case str():
            return {"text": escape_rows(result)}
        case Rating():
            return dataclasses.asdict(result)
        case CallError():
            return {"error": escape(str(result))}
    return None
