"""Telling from its shape that a variable's value is a secret, whatever the variable is called.

This runs on every variable for every line, so it uses no regular expression.
"""

from itertools import pairwise

_SHORTEST_TOKEN = 20
_SHORTEST_RANDOM = 32
_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "pypi-", "npm_", "hf_"),
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "xoxb-", "xoxp-", "xapp-", "SG."),
    *("AKIA", "ASIA", "AIza", "ya29.", "hvs.", "dop_v1_", "AGE-SECRET-KEY-", "eyJ"),
)
_MARKS = ("PRIVATE KEY", "hooks.slack.com/", "/api/webhooks/", '"private_key"', '"password"')
# How the name of a secret field ends, in a query string or a connection string.
_FIELDS = ("password", "passwd", "pwd", "secret", "token", "key", "sig", "signature")


def looks_secret(value: str) -> bool:
    if len(value) >= _SHORTEST_TOKEN:
        token = value.removeprefix("Bearer ").removeprefix("Basic ")
        if token != value or any(mark in value for mark in _MARKS):
            return True
        if " " not in value and (value.startswith(_PREFIXES) or _is_random(value)):
            return True
    return ("@" in value and _has_login(value)) or ("=" in value and _has_secret_field(value))


def _is_random(value: str) -> bool:
    """Whether the value looks like random Base64.

    It must mix upper case, lower case and digits, which a commit's hash does not. And it must have
    few signs such as `-` and `_`, where a long name has many.
    """
    bare = value.rstrip("=")
    for sign in "+/_-":
        bare = bare.replace(sign, "")
    if len(value) < _SHORTEST_RANDOM or value.startswith("/") or not bare.isalnum():
        return False
    few = len(bare) // 12
    if len(value.rstrip("=")) - len(bare) > few + 1:
        return False
    return all(
        len(list(filter(kind, bare))) > few for kind in (str.isupper, str.islower, str.isdigit)
    )


def _has_login(value: str) -> bool:
    """`scheme://name:password@host`, `https://token@host`, or Go's `name:password@tcp(host)`."""
    for before, after in pairwise(value.split("://")):
        login, at, _ = after.partition("/")[0].rpartition("@")
        if at and (login.partition(":")[2] or before.endswith(("http", "https"))):
            return True
    return ":" in value.partition("@tcp(")[0] and "@tcp(" in value


def _has_secret_field(value: str) -> bool:
    lower = value.lower()
    if "--password=" in lower:
        return True
    for field in _FIELDS:
        for before, after in pairwise(lower.split(f"{field}=")):
            # sort's and gpg's `--key=2` is an option, and `key=` with no value is no secret.
            if after[:1] not in ("", "&", ";", " ") and not before.endswith("--"):
                return True
    return False
