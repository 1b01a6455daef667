"""Compare rosh's parser with tree-sitter-bash and bashlex. docs/performance.md has the results.

    python -m benchmarks.parsers CORPUS.jsonl.gz

The corpus is JSON lines with a `command` field. Its lines go to `bash -n` and are never run.
Needs the `benchmarks` extra.
"""

import argparse
import gzip
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import bashlex
import tree_sitter
import tree_sitter_bash

from rosh.syntax import ParseError, parse
from tests.syntax import oracle
from tests.syntax.test_soundness import HIDDEN, RUNS

SITTER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def with_rosh(text):
    try:
        return parse(text)
    except ParseError:
        return None


def with_sitter(text):
    root = SITTER.parse(text.encode("utf-8", "surrogateescape")).root_node
    return None if root.has_error else root


def with_bashlex(text):
    try:
        return bashlex.parse(text)
    except Exception:
        return None


def sitter_names(node):
    if node.type == "command_name":
        yield node.text.decode().replace("\\\n", "")
    for child in node.children:
        yield from sitter_names(child)


# For each parser: text to a tree or None, the command names in a tree, and a first use.
PARSERS = {
    "rosh": (
        with_rosh,
        lambda tree: [words[0] for words in oracle.commands(tree)],
        "import rosh.syntax as s; s.parse('ls | head -1')",
    ),
    "tree-sitter-bash": (
        with_sitter,
        sitter_names,
        "import tree_sitter as t, tree_sitter_bash as b;"
        "t.Parser(t.Language(b.language())).parse(b'ls | head -1')",
    ),
    "bashlex": (
        with_bashlex,
        lambda trees: [node.word for node in bashlex_names(trees)],
        "import bashlex; bashlex.parse('ls | head -1')",
    ),
}


def bashlex_names(trees):
    found = []

    class Visitor(bashlex.ast.nodevisitor):
        def visitcommand(self, node, parts):
            found.extend([part for part in parts if part.kind == "word"][:1])

    for tree in trees:
        Visitor().visit(tree)
    return found


def row(title, cells):
    print("|", " | ".join([title, *cells]), "|")


def corpus_rows(lines):
    failures, speeds = [], []
    for read, _, _ in PARSERS.values():
        began = time.process_time()
        failed = sum(read(line) is None for line in lines)
        speeds.append(f"{len(lines) / (time.process_time() - began):,.0f}")
        failures.append(f"{failed:,} ({failed / len(lines):.2%})")
    row(f"of {len(lines):,} lines that bash accepts, not parsed", failures)
    row("lines a second of processor time", speeds)


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start_row(rounds=60):
    programs = ["pass", *(program for _, _, program in PARSERS.values())]
    times = {program: [] for program in programs}
    for _ in range(rounds):
        for program in programs:
            began = children_time()
            subprocess.run([sys.executable, "-I", "-c", program], check=True)
            times[program].append(children_time() - began)
    bare, *others = (f"{statistics.median(each) * 1000:.1f} ms" for each in times.values())
    row(f"processor time to start and parse a line (bare Python: {bare})", others)


def outcome(text, read, names):
    tree = read(text)
    return "refused" if tree is None else "found" if "zap" in names(tree) else "missed"


def tricky_rows():
    table = {}
    for text in RUNS + HIDDEN:
        with tempfile.TemporaryDirectory() as top:
            if ("zap",) in oracle.observe(text, Path(top))[0]:
                table[text] = [outcome(text, read, names) for read, names, _ in PARSERS.values()]
    counts = [Counter(column) for column in zip(*table.values(), strict=True)]
    for kind in "found", "refused", "missed":
        row(f"of {len(table)} tricky commands, {kind}", [str(count[kind]) for count in counts])
    for text, outcomes in table.items():
        if "missed" in outcomes:
            row(text.replace("\n", "⏎").replace("\r", "␍").replace("|", "\\|"), outcomes)


def main():
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("corpus", type=Path)
    with gzip.open(arguments.parse_args().corpus, "rt", encoding="utf-8") as corpus:
        lines = [json.loads(line)["command"] for line in corpus]
    row("", PARSERS)
    row("---", ["---"] * len(PARSERS))
    corpus_rows([line for line in lines if oracle.accepts(line)])
    start_row()
    tricky_rows()


if __name__ == "__main__":
    main()
