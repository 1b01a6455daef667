"""Text, a policy and a place in, a verdict out. The judge reads the disk and changes nothing."""

from rosh.judge import flow, inner, redirects, variables
from rosh.judge.account import Account, Context, LimitError, cite
from rosh.judge.disk import Disk
from rosh.judge.expansion import Argument
from rosh.judge.scope import DEFAULT_IFS, OPAQUE, UNKNOWN, Scope, numbered
from rosh.judge.verdict import Needs, Reason, Verdict, strictest
from rosh.policy.model import Policy
from rosh.syntax import ParseError, parse

__all__ = ["Context", "judge"]

_OPENED = {"network": "the network", "unix": "a local service", "unconfined": "no confinement"}


def judge(text: str, policy: Policy, context: Context, disk: Disk) -> Verdict:
    try:
        script = parse(text)
    except ParseError as error:
        kind = "ask" if error.kind == "unsupported" else "deny"
        syntax = error.kind if error.kind in ("invalid", "incomplete") else None
        reason = Reason(kind, error.message, error.start, error.end)
        return Verdict(kind, None, (reason,), syntax=syntax)

    account = Account(text, policy, context, disk, flow.walk)
    account.scripts[text] = script
    line = Argument(text, 0, len(text))
    try:
        locales = (context.environment.get(name) for name in variables.LOCALE_NAMES)
        variables.check_locale(account, next(filter(None, locales), ""), line)
        flow.check_uncalled(account, inner.script(account, script, _first_scope(context)))
    except (LimitError, RecursionError) as error:
        # What was not reached may hold a `deny`, so no person can approve the line either.
        limit = str(error) if isinstance(error, LimitError) else "it is nested too deeply"
        reason = Reason("deny", f"the line is past a limit: {limit}", 0, len(text), "split it up")
        return Verdict("deny", None, (reason,))
    account.source, account.outer = text, None
    if account.reopened:
        redirects.check_reopened(account)
    variables.check_overridden(account, line)
    if "overlay" in account.opens:
        # The line runs any code anyway, so passing it a variable adds nothing.
        account.reasons = [r for r in account.reasons if r.rule != variables.NOT_EXPORTABLE]
    if strictest(account.reasons) == "allow":
        _check_backing(account, line)
    return _verdict(account)


def _first_scope(context: Context) -> Scope:
    known = {"IFS": DEFAULT_IFS, **numbered(context.arguments[1:]), **context.variables}
    known.update(dict.fromkeys(context.arrays, OPAQUE))
    known["HOME"] = context.environment.get("HOME", UNKNOWN)
    return Scope((context.folder,), context.stack, known, {})


def _check_backing(account: Account, line: Argument) -> None:
    """Refuse an allowed line that counts on a protection which it would not have."""
    context, opens = account.context, account.opens
    if "overlay" in opens:
        account.lose_sight("it runs the project's code, in a layer that is thrown away", line)
        if obstacle := context.no_overlay():
            message = f"this runs the project's code, which needs a throwaway layer, but {obstacle}"
            account.refuse(message, line, "`roshctl doctor` gives the fix")
            return
    bounds = [rule for rule in account.policy.outside_workspace if rule.verdict != "allow"]
    if bounds and account.unseen:
        account.refuse("the line may read outside the workspace", line, rule=cite(bounds[0]))
        return
    doubts = list(dict.fromkeys(account.reasons))
    if opened := sorted(opens.intersection(_OPENED)):
        need = f"a line that runs with {_OPENED[opened[0]]} must be proved as a whole"
        account.reasons = [
            r._replace(verdict="ask", message=f"{r.message}; {need}") for r in doubts
        ]
    elif context.no_sandbox:
        need = f"that needs the kernel sandbox, but {context.no_sandbox}"
        account.reasons = [
            r._replace(verdict="ask", message=f"{r.message}; {need}") for r in doubts
        ]
    if context.no_sandbox and account.policy.sandbox == "required":
        account.refuse(f"the kernel sandbox is required, but {context.no_sandbox}", line)
    unbacked = context.no_sandbox or opened or account.policy.parser == "both"
    if unbacked and account.disk.walk and strictest(account.reasons) == "allow":
        from rosh.syntax.second import disagreement

        for text, script in account.scripts.items():
            if difference := disagreement(text, script):
                hint = "a plainer way of writing it may pass"
                account.refuse(f"the second parser {difference}", line, hint)


def _verdict(account: Account) -> Verdict:
    order = ("deny", "ask", "allow")
    reasons = sorted(dict.fromkeys(account.reasons), key=lambda r: order.index(r.verdict))
    steps = tuple({(s.start, s.words, s.verdict): s for s in account.steps}.values())
    verdict = strictest(reasons)
    if verdict != "allow":
        return Verdict(verdict, None, tuple(r for r in reasons if r.verdict != "allow"), steps)

    pieces, done = [], 0
    for place, options in sorted(account.insertions.items()):
        pieces += [account.text[done:place], *(f" {option}" for option in sorted(options))]
        done = place
    context = account.context
    start = context.workspace or account.disk.resolve(context.folder)
    needs = Needs(
        text="".join(pieces) + account.text[done:],
        searched=frozenset({start, *account.listed} if account.unseen else ()),
        secrets=frozenset(account.found),
        exposed=account.exposed,
        credentials=frozenset(() if reasons else account.credentials),
        repositories=frozenset(account.repositories.values()),
        hosts=tuple(account.hosts.values()),
        opens=frozenset(account.opens),
        environment=account.environment,
    )
    return Verdict("allow", "confined" if reasons else "proved", tuple(reasons), steps, needs)
