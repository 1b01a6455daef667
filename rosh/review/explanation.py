"""What a line does and how risky it is, command by command, from the policy's catalogue alone."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from rosh.base.paths import inside
from rosh.base.terms import Risk
from rosh.base.text import quoted
from rosh.core.decide import Decision
from rosh.judge.bash import scope
from rosh.judge.files.paths import places_named
from rosh.judge.files.secrets import Secrets
from rosh.judge.judgement import Judgement, Step
from rosh.judge.reasons import Reason
from rosh.policy.entry import ArgumentSpec, Entry
from rosh.review import chinese

SAFE_RO: Final = "safe-ro"
SAFE_RW: Final = "safe-rw"
UNKNOWN: Final = "unknown"
UNSAFE: Final = "unsafe"
LABELS: tuple[Risk, ...] = (SAFE_RO, SAFE_RW, UNKNOWN, UNSAFE)  # from the least to the worst

_MOST_OPTIONS = 4
_QUERIES = {"--help", "--version"}


class Part(NamedTuple):
    """A command, a redirect or another cause of the verdict, in English and Simplified Chinese."""

    name: str
    en: str
    zh: str
    label: Risk


def worst(labels: Iterable[Risk]) -> Risk:
    return max(labels, key=LABELS.index, default=SAFE_RO)


def explain(decision: Decision) -> tuple[Part, ...]:
    """The parts in the order of the line, each once."""
    judgement, folder = decision.judgement, decision.context.folder
    moves = [step for step in judgement.steps if step.words[0] in ("cd", "pushd", "popd")]
    # A step has only one of the folders in which it may run, so every `cd` of the line counts.
    strays = not all(_moves_near(move, folder) for move in moves)
    # An approved line runs with no overlay, so what one would take back counts again.
    waived = judgement.waived if judgement.refusals else ()
    *owned, loose = reasons_by_step(
        judgement.steps, [*judgement.refusals, *waived, *unconfined_doubts(judgement)]
    )
    parts = []
    for step, reasons in sorted(zip(judgement.steps, owned, strict=True), key=lambda p: p[0].start):
        if step.kind == "redirect":
            part = _redirect(step, None if moves else folder)
        else:
            part = Part(step.name, *_sentences(step, reasons), step_label(step, reasons))
            if part.label == SAFE_RW and (strays or not _names_only_near(step, folder)):
                part = part._replace(label=UNKNOWN)
        if named := protected_words(step, decision):
            en, zh = f"; {min(named)} is a protected file", f"；{min(named)} 是受保护的文件"
            part = Part(part.name, part.en + en, part.zh + zh, UNSAFE)
        parts.append(part)
    for reason in loose:
        label: Risk = UNSAFE if reason.weight == "deny" and not judgement.syntax else UNKNOWN
        lead = "语法错误" if judgement.syntax else "需要注意"
        parts.append(Part("", reason.message, f"{lead}：{chinese.sentence(reason)}", label))
    return tuple(dict.fromkeys(parts))


def unconfined_doubts(judgement: Judgement) -> list[Reason]:
    """The doubts about a refused line's other commands, which an approval would run unconfined."""
    repeated = any(r.code in ("no-sandbox", "opening") for r in judgement.refusals)
    if repeated or not judgement.refusals:
        return []  # refusals with those two codes already state the doubts
    refused = [step for step in judgement.steps if step.verdict != "allow"]
    return [
        doubt
        for doubt in judgement.doubts
        if not any(step.start <= doubt.start and doubt.end <= step.end for step in refused)
    ]


def protected_words(step: Step, decision: Decision) -> set[str]:
    """The words of a refused command that name a secret or a closed path."""
    if step.verdict == "allow":
        return set()
    context, disk = decision.context, decision.disk
    secrets = Secrets.of(context.policy, context.home, disk)
    return {
        word
        for word in step.words[1:]
        if any(map(secrets.rule, places_named(disk, step.folder, word)))
    }


def reasons_by_step(steps: Sequence[Step], reasons: Iterable[Reason]) -> list[list[Reason]]:
    """For each step, the reasons that belong to it. One more list has those that lie in no step.

    A reason belongs to the smallest step whose span holds it.
    """
    owned: list[list[Reason]] = [[] for _ in range(len(steps) + 1)]
    for reason in reasons:
        # All the commands in the text of `bash -c` share one span, so their names must decide.
        # The number is negated so that the last of several equal steps wins.
        holders = [
            (step.end - step.start, step.name != reason.command, -number)
            for number, step in enumerate(steps)
            if step.start <= reason.start and reason.end <= step.end
        ]
        number = -min(holders)[2] if holders else len(steps)
        owned[number].append(reason)
    return owned


def step_label(step: Step, reasons: list[Reason]) -> Risk:
    """How risky a command is, going by the reasons for which it is refused.

    A wrapper such as `timeout` has no reasons of its own, so the command inside it bears the risk.
    """
    if any(reason.weight == "deny" for reason in reasons):
        return UNSAFE
    if step.entry is None or "overlay" in step.entry.opens:
        return UNKNOWN
    labels: list[Risk] = [
        spec.risk for spec in step.options if spec.risk and not spec.refuse and reasons
    ]
    for reason in reasons:
        cause = _cause(step, reason)
        labels.append(cause.risk if cause and cause.risk else UNKNOWN)
    return worst(labels)


def _cause(step: Step, reason: Reason) -> Entry | ArgumentSpec | None:
    """The entry or option whose refusal a reason reports."""
    if reason.code == "output" and reason.spec:
        target = quoted(reason.subject) if reason.subject else "a file"
        return reason.spec._replace(refuse=f"writes {target}", zh=reason.spec.zh or "写入文件")
    return step.entry if reason.code == "entry" and reason.weight != "doubt" else reason.spec


def _sentences(step: Step, reasons: list[Reason]) -> tuple[str, str]:
    entry = step.entry
    if entry is None:
        return (
            "is not in the catalogue, so rosh cannot say what it does",
            "不在命令目录中，作用未知",
        )
    en, zh = [entry.summary], [entry.zh or "命令目录中没有它的中文说明"]
    for reason in reasons:
        cause = _cause(step, reason)
        if isinstance(cause, ArgumentSpec):
            option = "".join(cause.names[:1])
            en.append(f"{option} {cause.refuse}".strip())
            zh.append(f"{option} {cause.zh or chinese.SENTENCES[reason.code]}".strip())
        elif cause is None:
            en.append(reason.message)
            zh.append(f"需要注意：{chinese.sentence(reason)}")
        elif _has_reading_form(entry):  # the summary describes only that form
            en.append(f"in this form it {entry.refuse}")
            zh.append("这种用法不是只读的")
    named = dict.fromkeys(s for s in step.options if s.names and s.summary and not s.refuse)
    for spec in sorted(named, key=lambda spec: not spec.risk)[:_MOST_OPTIONS]:
        en.append(f"{spec.names[0]}: {spec.summary}")
        zh += [f"{spec.names[0]}：{spec.zh}"] if spec.zh else []
    return "; ".join(dict.fromkeys(en)), "；".join(dict.fromkeys(zh))


def _has_reading_form(entry: Entry) -> bool:
    """Whether an option other than `--help` and `--version` makes it allowed, as `tar -t` does."""
    lifting = (set(spec.names) for spec in entry.options.values() if spec.lifts)
    return entry.refuse != entry.summary and any(not names & _QUERIES for names in lifting)


def _moves_near(step: Step, folder: str) -> bool:
    """`cd`, `cd -` and `popd` name no folder, and so may lead anywhere."""
    named = any(not word.startswith(("-", "+")) for word in step.words[1:])
    return named and _names_only_near(step, folder)


def _names_only_near(step: Step, folder: str) -> bool:
    """Each word is read from where the command runs, and so is the x of `--to=x` or `-t/x`."""
    words = step.words[1:]
    values = [re.sub(r"\A(--[^=]*=|-[A-Za-z]+)", "", word) for word in words]
    return all(_is_near(os.path.join(step.folder, word), folder) for word in (*words, *values))


def _is_near(word: str, folder: str | None) -> bool:
    """Whether a word, if it names a file, names an ordinary one in the folder or in /tmp.

    Anywhere else, and in a dot file, a small change can be to a start-up file or a hook.
    """
    if any(sign in word for sign in ("$", "`", scope.UNKNOWN)):
        return False
    path = os.path.realpath(os.path.join(folder or "/", word))
    tops = [os.path.realpath(top) for top in (folder, "/tmp") if top]
    return any(inside(path, top) and "/." not in path.removeprefix(top.rstrip("/")) for top in tops)


def _redirect(step: Step, folder: str | None) -> Part:
    """`folder` is None where the line changes it, so that a relative name could be any file."""
    operator, target = step.words
    name, appends = f"{operator} {target}", operator.endswith(">>")
    path = os.path.join(folder or "/", target)
    known = "$" not in target and "`" not in target and bool(folder or os.path.isabs(target))
    label: Risk = SAFE_RW if known and _is_near(target, folder) else UNKNOWN
    if known and os.path.exists(path) and not (appends and os.path.isfile(path)):
        return Part(name, "overwrites this file, which exists", "覆盖这个已存在的文件", UNSAFE)
    if appends:
        return Part(name, "appends to this file", "向该文件追加内容", label)
    if known:
        return Part(name, "creates this file", "创建该文件", label)
    return Part(name, "creates or overwrites this file", "创建或覆盖该文件", label)
