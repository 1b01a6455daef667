"""What a question shows: the line, its risk, its explanation, and what a trial found."""

from collections.abc import Iterator

from rosh.base.text import escape
from rosh.review import chinese
from rosh.review.analysis import Analysis, Rating
from rosh.review.explanation import SAFE_RO, SAFE_RW, UNKNOWN, UNSAFE, Part
from rosh.review.models import CallError
from rosh.review.request import Request
from rosh.review.rows import Row, sentence, take, wrap
from rosh.review.trial import Trial

_COLOURS = {SAFE_RO: "ansigreen", SAFE_RW: "ansicyan", UNKNOWN: "ansiyellow", UNSAFE: "ansired"}


def preview(request: Request, title: str, analysis: Analysis, width: int, height: int) -> list[Row]:
    """The question in `height` rows. It takes more only if no row of the line would fit."""
    top = take(wrap(title, width, "bold"), 1)
    top += take(wrap(request.folder, width, head="in "), 2)
    key = analysis.config.viewer.key
    values = _values("; ".join(request.values), width, key) if request.values else []
    risk = [[("", caption("risk", analysis)), (f"{_COLOURS[analysis.label]} bold", analysis.label)]]
    room = height - len(top) - len(values) - len(risk)
    # The line gets a fixed share of the rows, so that it does not move when a model answers.
    line = _line(request.text, width, room - room * 2 // 5, key)
    room -= len(line)
    rating = take(sentence(rating_sentence(analysis), width, head="  "), min(2, room // 2))
    room -= len(rating)
    # The line can tell a model what to say, so every row is marked as the model's.
    prose = take(sentence(prose_sentence(analysis), width, "italic", "  ~ ", "  ~ "), height)
    offline = take(_offline(request, analysis.config.language, width), room - min(len(prose), 3))
    return [*top, *line, *values, *risk, *rating, *offline, *take(iter(prose), room - len(offline))]


def trial_rows(trial: Trial, width: int, height: int) -> list[Row]:
    """What a trial found, in about `height` rows. The viewer shows the rest."""
    limits = (
        "A trial has no network and no secrets, and cannot write outside the workspace, so the "
        "real run may differ."
    )
    top, bottom = take(sentence(trial.outcome, width, "bold"), 2), list(sentence(limits, width))
    remarks = (row for text in trial.remarks for row in take(wrap(text, width, head="  ! "), 2))
    bottom[:0] = take(remarks, height // 3)
    changes = (row for text in trial.changes for row in take(wrap(text, width, head="  "), 1))
    return [*top, *take(changes, max(1, height - len(top) - len(bottom))), *bottom]


def _line(text: str, width: int, room: int, key: str) -> list[Row]:
    """Numbered, since a new line starts a command and a wrapped row does not."""
    lines = text.removesuffix("\n").split("\n")
    rows: list[Row] = []
    shown = [0]  # shown[n] is how many characters the first n rows hold
    start = 0
    for number, line in enumerate(lines, 1):
        position = start
        for row in wrap(line, width, "bold", f"{number:3} | ", "    | "):
            position += len(row) - 1
            rows.append(row)
            shown.append(position)
            if len(rows) > max(room, 1):
                kept = max(room - 2, 1)
                cut = f"CUT: {len(text) - shown[kept]:,} more characters would run too"
                notice = f"{cut}; {key} shows all"
                return [*rows[:kept], *sentence(notice, width, "ansired bold")]
        start += len(line) + 1
    return rows


def _values(text: str, width: int, key: str) -> list[Row]:
    rows = take(wrap(text, width, head="with "), 3)
    if len(rows) > 2:
        rows[1:] = sentence(f"CUT: the values go on; {key} shows all", width, "ansired bold")
    return rows


def _offline(request: Request, language: str, width: int) -> Iterator[Row]:
    # What changes something comes first, so that a cut takes the harmless commands.
    for part in sorted(request.parts, key=lambda part: part.label == SAFE_RO):
        yield from sentence(part_sentence(part, language), width, head=f"  {part.label:8} ")


def part_sentence(part: Part, language: str) -> str:
    text = part.zh if language == "zh" else part.en
    return escape(f"{part.name}: {text}" if part.name else text)


def caption(english: str, analysis: Analysis) -> str:
    return _word(english, analysis) + ("：" if analysis.config.language == "zh" else ": ")


def _word(english: str, analysis: Analysis) -> str:
    return chinese.CAPTIONS[english] if analysis.config.language == "zh" else english


def rating_sentence(analysis: Analysis) -> str:
    match analysis.rating:
        case Rating(label, confidence, probabilities):
            shares = ", ".join(f"{name} {share:.2f}" for name, share in probabilities.items())
            sure = _word("confidence", analysis)
            return f"{caption('classifier', analysis)}{label} ({shares}; {sure} {confidence:.2f})"
        case CallError() as error:
            return caption("classifier failed", analysis) + str(error)
    return _word("classifier: waiting", analysis) if analysis.config.classifier else ""


def prose_sentence(analysis: Analysis) -> str:
    match analysis.prose:
        case str() as prose:
            return caption("model (may be wrong)", analysis) + prose
        case CallError() as error:
            return caption("model failed", analysis) + str(error)
    return _word("model: waiting", analysis) if analysis.config.explainer else ""
