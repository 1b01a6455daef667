"""What a line does and how risky it is, command by command, from the policy's catalogue alone."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rosh.audit import command_name
from rosh.judge.verdict import Reason, Step, Verdict
from rosh.policy.entry import Entry, Slot
from rosh.review.exposure import Exposure, is_redirect

SAFE_RO, SAFE_RW, UNKNOWN, UNSAFE = LABELS = ("safe-ro", "safe-rw", "unknown", "unsafe")

_MOST_OPTIONS = 4
_QUERIES = {"--help", "--version"}


class Part(NamedTuple):
    """A command, a redirect or another cause of the verdict, in English and Simplified Chinese."""

    name: str
    en: str
    zh: str
    label: str


def worst(labels: Iterable[str]) -> str:
    return max(labels, key=LABELS.index, default=SAFE_RO)


def explain(verdict: Verdict, folder: str, exposure: Exposure) -> tuple[Part, ...]:
    """The parts in the order of the line, each once."""
    moved = any(step.words[0] in ("cd", "pushd", "popd") for step in verdict.steps)
    refusals = [reason for reason in verdict.reasons if reason.verdict != "allow"]
    doubts = [reason for reason in exposure.rest.reasons if refusals and reason.verdict == "allow"]
    *owned, loose = reasons_by_step(verdict.steps, [*refusals, *doubts])
    parts = []
    for step, reasons in sorted(zip(verdict.steps, owned, strict=True), key=lambda p: p[0].start):
        if is_redirect(step):
            part = _redirect(step, None if moved else folder)
        else:
            part = Part(command_name(step), *_sentences(step, reasons), step_label(step, reasons))
            if part.label == SAFE_RW and not all(_is_near(word, folder) for word in step.words[1:]):
                part = part._replace(label=UNKNOWN)
        if step.verdict != "allow" and (named := exposure.protected.intersection(step.words)):
            en, zh = f"; {min(named)} is a protected file", f"；{min(named)} 是受保护的文件"
            part = Part(part.name, part.en + en, part.zh + zh, UNSAFE)
        parts.append(part)
    for reason in loose:
        label = UNSAFE if reason.verdict == "deny" and not verdict.syntax else UNKNOWN
        lead = "语法错误" if verdict.syntax else "需要注意"
        parts.append(Part("", reason.message, f"{lead}：{reason.message}", label))
    return tuple(dict.fromkeys(parts))


def reasons_by_step(steps: Sequence[Step], reasons: Iterable[Reason]) -> list[list[Reason]]:
    """For each step, the reasons that it holds most closely; then those that lie in no step."""
    owned: list[list[Reason]] = [[] for _ in range(len(steps) + 1)]
    for reason in reasons:
        # All the commands in the text of `bash -c` share one span, so their names must decide.
        holders = [
            (step.end - step.start, f"`{command_name(step)}" not in reason.message, -number)
            for number, step in enumerate(steps)
            if step.start <= reason.start and reason.end <= step.end
        ]
        owned[-min(holders)[2] if holders else -1].append(reason)
    return owned


def step_label(step: Step, reasons: list[Reason]) -> str:
    """A wrapper has no reasons of its own, and leaves the risk to the command inside."""
    if any(reason.verdict == "deny" for reason in reasons):
        return UNSAFE
    if step.entry is None or "overlay" in step.entry.opens:
        return UNKNOWN
    labels = [slot.risk for slot in step.options if slot.risk and not slot.refuse and reasons]
    for reason in reasons:
        cause = _cause(step, reason)
        labels.append(cause.risk if cause and cause.risk else UNKNOWN)
    return worst(labels)


def _cause(step: Step, reason: Reason) -> Entry | Slot | None:
    """The entry or option whose refusal a reason reports."""
    for cause in (*step.options, step.entry):
        if cause and cause.refuse and reason.message.endswith(cause.refuse):
            return cause
    if reason.message.startswith(f"`{command_name(step)}") and "` writes " in reason.message:
        for slot in step.options:
            if "OUTPUT" in slot.roles:
                target = reason.message.partition("` writes ")[2]
                return slot._replace(refuse=f"writes {target}", zh=slot.zh or "写入文件")
    return None


def _sentences(step: Step, reasons: list[Reason]) -> tuple[str, str]:
    entry = step.entry
    if entry is None:
        return (
            "is not in the catalogue, so rosh cannot say what it does",
            "不在命令目录中，作用未知",
        )
    en, zh = [entry.summary], [entry.zh or entry.summary]
    for reason in reasons:
        cause = _cause(step, reason)
        if isinstance(cause, Slot):
            option = "".join(cause.names[:1])
            en.append(f"{option} {cause.refuse}".strip())
            zh.append(f"{option} {cause.zh or cause.refuse}".strip())
        elif cause is None:
            en.append(reason.message)
            zh.append(f"需要注意：{reason.message}")
        elif _has_reading_form(entry):  # which is what its summary describes
            en.append(f"in this form it {entry.refuse}")
            zh.append("这种用法不是只读的")
    named = dict.fromkeys(s for s in step.options if s.names and s.summary and not s.refuse)
    for slot in sorted(named, key=lambda slot: not slot.risk)[:_MOST_OPTIONS]:
        en.append(f"{slot.names[0]}: {slot.summary}")
        zh += [f"{slot.names[0]}：{slot.zh}"] if slot.zh else []
    return "; ".join(dict.fromkeys(en)), "；".join(dict.fromkeys(zh))


def _has_reading_form(entry: Entry) -> bool:
    """As tar has, and not just as rm has `--help`."""
    lifting = (set(slot.names) for slot in entry.options.values() if slot.lifts)
    return entry.refuse != entry.summary and any(not names & _QUERIES for names in lifting)


def _is_near(word: str, folder: str | None) -> bool:
    """Whether a word, if it names a file, names an ordinary one in the folder or in /tmp.

    Anywhere else, and in a dot file, a small change can be to a start-up file or a hook.
    """
    if "$" in word or "`" in word:
        return False
    path = os.path.realpath(os.path.join(folder or "/", word)) + "/"
    tops = [os.path.realpath(top).rstrip("/") + "/" for top in (folder, "/tmp") if top]
    return any(path.startswith(top) and "/." not in path[len(top) - 1 :] for top in tops)


def _redirect(step: Step, folder: str | None) -> Part:
    """`folder` is None where the line changes it, so that a relative name could be any file."""
    operator, target = step.words
    name, appends = f"{operator} {target}", operator.endswith(">>")
    path = os.path.join(folder or "/", target)
    known = "$" not in target and "`" not in target and bool(folder or os.path.isabs(target))
    label = SAFE_RW if known and _is_near(target, folder) else UNKNOWN
    if known and os.path.exists(path) and not (appends and os.path.isfile(path)):
        return Part(name, "overwrites this file, which exists", "覆盖这个已存在的文件", UNSAFE)
    if appends:
        return Part(name, "appends to this file", "向该文件追加内容", label)
    if known:
        return Part(name, "creates this file", "创建该文件", label)
    return Part(name, "creates or overwrites this file", "创建或覆盖该文件", label)
