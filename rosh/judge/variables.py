"""Which variables a line may set, and pass on to programs."""

from rosh.judge.account import Account, LimitError, Spanned, quoted
from rosh.judge.scope import COUNTERS, NUMBER, OPAQUE, UNKNOWN, Scope
from rosh.policy.patterns import matches_any

MOST_VARIABLES = 256
NOT_EXPORTABLE = "variables.exportable"
LOCALE_NAMES = ("LC_ALL", "LC_CTYPE", "LANG")


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def check_locale(account: Account, locale: str, at: Spanned) -> None:
    """In encodings such as GBK, a backslash or a bar can be the second half of a character."""
    plain = locale in ("", "C", "POSIX") or locale.lower().endswith((".utf-8", ".utf8"))
    if not plain and not account.text.isascii():
        account.lose_sight(f"bash may read this text differently in locale {quoted(locale)}", at)


def check_overridden(account: Account, line: Spanned) -> None:
    """A variable that an entry puts into the environment is exported, so setting it undoes that."""
    for name, value in account.environment.items():
        if name in account.assigned and matches_any(account.policy.variables.protected, name):
            continue  # refused already, by assign()
        kept = account.context.variables.get(name, value) == value and name not in account.assigned
        if not kept and not matches_any(account.policy.variables.exportable, name):
            message = f"`{name}` cannot be set: rosh sets it for a program of this line"
            account.refuse(message, account.assigned.get(name, line), rule=NOT_EXPORTABLE)


def assign(
    account: Account, scope: Scope, name: str, value: str, at: Spanned, export: bool = False
) -> Scope:
    """Judge the setting of a variable, by whatever route, and note its value."""
    policy = account.policy
    fixed = policy.environment.get(name)
    if fixed == value:
        return scope  # `PAGER=cat git log` changes nothing
    if matches_any(policy.variables.protected, name):
        message = f"`{name}` cannot be set: it chooses or configures what runs"
        hint = f"leave it out: the policy sets {name}={fixed}" if fixed is not None else ""
        account.refuse(message, at, hint, "variables.protected")
    elif name in COUNTERS:
        account.refuse(f"`{name}` cannot be set: bash keeps it", at, "choose another name")
    elif (export or name in account.context.environment) and not matches_any(
        policy.variables.exportable, name
    ):
        message = f"`{name}` is not among the variables that a line may pass to programs"
        hint = f"{name}=VALUE; on its own sets a variable for this shell alone"
        inherited = name in account.context.environment
        account.refuse(message, at, "" if inherited else hint, NOT_EXPORTABLE)
    account.assigned.setdefault(name, account.outer or at)
    if name in LOCALE_NAMES:
        check_locale(account, value, at)
    if len(scope.variables) >= MOST_VARIABLES and name not in scope.variables:
        raise LimitError(f"it sets more than {MOST_VARIABLES} variables")
    if scope.value(name) == OPAQUE:
        account.may_abort(scope)  # it may be a constant
    vague = UNKNOWN in value and value not in (NUMBER, OPAQUE)
    return scope.assign(name, UNKNOWN if vague else value)
