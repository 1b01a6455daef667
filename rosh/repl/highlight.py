"""Colours for the line being typed, and a visible spelling of what a terminal would hide."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, groupby

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from rosh.base.text import escape
from rosh.repl.preview import Preview
from rosh.repl.tokens import scan

# The terminal's own sixteen colours suit light and dark themes. Whatever matters also has an
# attribute or a word, for NO_COLOR.
STYLE = Style.from_dict(
    {
        "folder": "ansiblue bold",
        "branch": "ansimagenta",
        "policy": "ansicyan",
        "failure": "ansired bold",
        "command": "bold",
        "keyword": "ansimagenta bold",
        "option": "ansicyan",
        "string": "ansiyellow",
        "variable": "ansimagenta",
        "assignment": "ansimagenta",
        "operator": "ansiblue",
        "redirect": "ansiblue",
        "comment": "ansibrightblack",
        "marked": "ansired underline",
        "spelled": "reverse",
        "allowed": "ansigreen",
        "refused": "ansired",
        "unfinished": "ansiyellow",
        "hint": "ansibrightblack",
        "auto-suggestion": "ansibrightblack italic",
        "aborting": "",
        "exiting": "",
        "completion-menu": "bg:default default",
        "completion-menu.completion.current": "bg:default default reverse",
        "completion-menu.meta.completion": "bg:default ansibrightblack",
        "completion-menu.meta.completion.current": "bg:default default",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:ansibrightblack",
    }
)


class Highlighter(Lexer):
    def __init__(self, preview: Callable[[str], Preview]) -> None:
        self.preview = preview
        self.generation = 0  # the same text can get another verdict at the next prompt

    def invalidation_hash(self) -> int:
        return self.generation

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        text = document.text
        kinds = [""] * len(text)
        for kind, start, end, _ in scan(text):
            option = kind == "argument" and text.startswith("-", start)
            kinds[start:end] = ["option" if option else kind] * len(kinds[start:end])
        for start, end in self.preview(text).marks:
            kinds[start:end] = ["marked"] * len(kinds[start:end])
        fragments: StyleAndTextTuples = []
        position = 0
        for kind, run in groupby(kinds):
            start, position = position, position + len(list(run))
            fragments.append((kind and f"class:{kind}", text[start:position]))
        rows = list(split_lines(fragments))
        return lambda number: rows[number] if number < len(rows) else []


class Speller(Processor):
    """Spells out control, bidi and zero-width characters, so that the line is what it seems."""

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        fragments = transformation_input.fragments
        if all(escape(fragment[1]) == fragment[1] for fragment in fragments):
            return Transformation(fragments)
        shown: StyleAndTextTuples = []
        for style, character, *_ in explode_text_fragments(fragments):
            spelled = escape(character)
            if character == "\t":
                shown.append((style, "    "))
            else:
                shown.append((style if spelled == character else f"{style} class:spelled", spelled))
        places = [0, *accumulate(len(fragment[1]) for fragment in shown)]
        return Transformation(
            shown,
            source_to_display=lambda index: places[min(index, len(places) - 1)],
            display_to_source=lambda index: bisect_right(places, index) - 1,
        )
