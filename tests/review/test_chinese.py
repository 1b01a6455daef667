import re
from typing import get_args

from rosh.core.decide import decide
from rosh.judge.codes import Code
from rosh.review import chinese
from rosh.review.explanation import explain

# Three words in a row, outside the backquotes that hold a part of the line.
ENGLISH = re.compile(r"(?<![\w./-])[a-z]+ [a-z]+ [a-z]+\b")
LINES = ["if", "PATH=x ls", "$(ls)", "coproc ls", "a ${ b; }", "git zap", "ls >/dev/tcp/a/1"]


def refused_examples(entry):
    yield from entry.refuses
    for inner in {inner.name: inner for inner in entry.subcommands.values()}.values():
        yield from refused_examples(inner)


def test_every_code_has_its_chinese():
    assert set(chinese.SENTENCES) == set(get_args(Code))
    assert not any(text.isascii() or ENGLISH.search(text) for text in chinese.SENTENCES.values())


def test_no_english_sentence_is_left_for_any_refused_example(place):
    context = place.shell().context
    examples = [x for entry in context.policy.commands.values() for x in refused_examples(entry)]
    english, left = 0, []
    for line in [*LINES, *examples]:
        for part in explain(decide(line, context, offline=True)):
            english += bool(ENGLISH.search(part.en))
            if part.zh.isascii() or ENGLISH.search(re.sub("`[^`]*`", "", part.zh)):
                left.append((line, part.zh))
    assert left == []
    assert english > len(examples) / 2  # the pattern does find English
