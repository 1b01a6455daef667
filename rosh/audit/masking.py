"""Takes secrets out of a line, before it is logged or sent to a model.

This runs on every line, and compiling one regular expression can cost more than the rest of the
log entry. So each search stands behind a test for a plain substring.
"""

from __future__ import annotations

from rosh.base.patterns import matches_any
from rosh.base.secret_values import looks_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

MASK = "***"

_NAME = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_LONGEST_NAME = 80
_SHORTEST_VALUE = 8  # of a secret variable; a shorter one, such as "true", is in lines by chance
_HEADERS = ("authorization", "cookie")
_ENDINGS = (
    *("password", "passwd", "passphrase", "_pass", "_pwd", "secret", "token", "_auth"),
    *("credential", "credentials", "apikey", "api_key", "access_key", "secret_key", "private_key"),
    *_HEADERS,
)

_BARE = r"""[^\s;&|<>()'"`\\]"""
_ARGUMENT = rf"""('[^'\n]*'|"[^"`$\n]*"|{_BARE}+)"""
# A key's body is long runs of base64, and perhaps a short one before `-----END`. A command that
# follows a key's heading fits neither, and so stays visible.
_GAP = r"(?>(?:\s|\\n)*)"
_KEY = rf"(?>(?:{_GAP}[A-Za-z0-9+/=]{{16,}}+)+)(?:{_GAP}[A-Za-z0-9+/=]*+{_GAP}(?=-----END))?"
_SAME_COMMAND = r"\b[^;&|\n]{0,500}?\s"
# The substrings of which a match holds one, and the pattern. Its last group is the secret.
_SHAPES = (
    (("@",), r"""://[^\s/:@'"]*:([^\s/'"`(]+)@"""),
    (("@",), r"https?://([\w-]{20,})@"),
    (
        ("?key=", "&key=", "sig=", "ignature="),
        r"[?&](?:key|sig|[\w-]*[Ss]ignature)=([\w%.~+/=-]{8,})",
    ),
    (("hooks.slack.com", "/api/webhooks/"), r"(?:slack\.com/services|/api/webhooks)/([\w/-]{20,})"),
    (("Bearer ", "bearer "), r"\b[Bb]earer +([\w.~+/=-]{16,})"),
    (("PRIVATE KEY",), rf"PRIVATE KEY(?: BLOCK)?-----({_KEY})"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"\bgh[pousr]_(\w{20,})"),
    (("github_pat_", "glpat-", "pypi-Ag"), r"\b(?:github_pat_|glpat-|pypi-Ag)([\w-]{20,})"),
    (("sk-", "k_live_", "k_test_"), r"(?<![\w-])(?:sk-|[sr]k_live_|[sr]k_test_)([\w-]{16,})"),
    (("hf_", "npm_"), r"\b(?:hf|npm)_([A-Za-z0-9]{30,})"),
    (("AKIA", "ASIA"), r"\bA[KS]IA([A-Z0-9]{16})\b"),
    (("AIza",), r"\bAIza([\w-]{30,})"),
    (("xox",), r"\bxox[a-z]-([\w-]{10,})"),
    (("eyJ",), r"(?<![\w-])eyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (("curl ",), rf"""curl{_SAME_COMMAND}(?:-[a-zA-Z]*u ?|--user[ =])['"]?[\w.@-]*:({_BARE}+)"""),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[a-z-]{{0,8}}{_SAME_COMMAND}-p{_ARGUMENT}"),
    (("sshpass ", " login "), rf"(?:sshpass| login){_SAME_COMMAND}-p ?{_ARGUMENT}"),
    (("secret_access_key ", "_authToken "), rf"(?:secret_access_key|_authToken) {_ARGUMENT}"),
    (("zip ",), rf"zip{_SAME_COMMAND}-P ?{_ARGUMENT}"),
    (("redis-cli ",), rf"redis-cli{_SAME_COMMAND}-a {_ARGUMENT}"),
    (
        ("redis-cli ",),
        rf"redis-cli{_SAME_COMMAND}(?i:auth(?: +{_BARE}+(?= +[^\s;&|<>()#]))?"
        rf"|set +(?:requirepass|masterauth)) +{_ARGUMENT}",
    ),
    (
        ("assword '", "ASSWORD '", " by '", " BY '"),
        r"(?i)(?:(?:\b(?:role|user) [^;&|\n]{0,200}?|encrypted) password|identified"
        r"(?: with \w+)? by) '((?:[^'\"`$\n]|'')+)'",
    ),
)


def mask(text: str, secret_names: Sequence[str], environment: Mapping[str, str]) -> str:
    """The text with `***` for each secret. `secret_names` are patterns over variables' names."""
    for name, value in environment.items():
        if len(value) < _SHORTEST_VALUE or value not in text:
            continue
        # An address keeps its host: the search for shapes takes only the secret out of it.
        if matches_any(secret_names, name) or (looks_secret(value) and "://" not in value):
            text = text.replace(value, MASK)
    spans = list(_values(text, sorted(_named(text, secret_names))))
    for cues, pattern in _SHAPES:
        for cue in cues:
            if cue in text and (cue != "@" or "://" in text):
                import re

                spans += _words(text, (found.span(1) for found in re.finditer(pattern, text)))
                break
    pieces, done = [], 0
    for start, end in sorted(spans):
        if text[start] == "$" and text[start - 1] != "'":  # a variable's name gives nothing away
            continue
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _words(text: str, spans: Iterator[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The spans that lie within one shell word.

    In an unquoted `http://a:b;reboot;@`, masking what looks like a password would hide a command.
    """
    place, quote = 0, ""
    for start, end in spans:
        place, quote = _follow_quotes(text, place, quote, start)
        if quote or text[start] in "'\"" or not set(text[start:end]) & set(";&|<>"):
            yield start, end


def _follow_quotes(text: str, place: int, quote: str, goal: int) -> tuple[int, str]:
    """Scan from `place`, where `quote` is open, to `goal`. Gives the new place and open quote."""
    while place < min(goal, len(text)):
        character = text[place]
        if character == quote or (not quote and character in "'\""):
            quote = "" if quote else character
        place += 2 if character == "\\" and quote != "'" else 1
    return place, quote


def _named(text: str, secret_names: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """Where a value follows `token=`, `"token":` or `--token `, and whether it is a header's."""
    for sign in "=:":
        for place in _places(text, sign):
            before = text[max(0, place - _LONGEST_NAME) : place].rstrip(" \"'\\")
            name = before[len(before.rstrip(_NAME)) :]
            variable = sign == "=" and name.isupper() and _is_secret(name, secret_names)
            is_test_result = name + sign == "PASS:"
            secret = variable or (_sounds_secret(name) and not is_test_result)
            if secret and not text.startswith(sign, place + 1):
                spaced = sign == ":" or text[place - 1] == " "  # `TOKEN= make` has no value
                skip = 1 if spaced and text.startswith(" ", place + 1) else 0
                yield place + 1 + skip, name.lower().endswith(_HEADERS)
    for place in _places(text, " --"):
        name = text[place + 1 : place + _LONGEST_NAME].partition(" ")[0]
        start = place + len(name) + 2
        while text.startswith(" ", start):
            start += 1
        if _sounds_secret(name) and not name.strip(_NAME) and not text.startswith("-", start):
            yield start, False


def _places(text: str, sign: str) -> Iterator[int]:
    place = -1
    while (place := text.find(sign, place + 1)) >= 0:
        yield place


def _is_secret(variable: str, secret_names: Sequence[str]) -> bool:
    return variable.endswith("_KEY") or matches_any(secret_names, variable)


def _sounds_secret(name: str) -> bool:
    return ("_" + name.lower().replace("-", "_")).endswith(_ENDINGS) and name != "PWD"


def _values(text: str, starts: list[tuple[int, bool]]) -> Iterator[tuple[int, int]]:
    """The span of the value at each start.

    Quotes are followed from the beginning: the one after `=` in `grep 'token=' a; rm 'b'` closes a
    word, and to take it for the start of a value would hide a command.
    """
    place, quote, end = 0, "", 0
    for start, header in starts:
        place, quote = _follow_quotes(text, place, quote, start)
        if start < end:
            continue
        stops = " \t\n;&|<>()'\"`"
        opener = text[start : start + 1]
        if text.startswith('\\"', start):
            start, stops = start + 2, '\\"`\n'
        elif opener in ("'", '"') and (opener != quote or _opens_anyway(text, start)):
            start, stops = start + 1, opener + quote + ("\n" if opener == "'" else "`\n")
        elif header and quote:
            stops = quote + "`\n"
        end = start
        while end < len(text) and text[end] not in stops and not text.startswith("$(", end):
            escapes = text[end] == "\\" and quote != "'" and opener != "'"
            end += 2 if escapes and text[end + 1 : end + 2] not in ("\n", quote) else 1
        called = text.startswith("(", end)  # `token = read(x)` in a script is code
        if start < (end := min(end, len(text))) and not called:
            yield start, end


def _opens_anyway(text: str, place: int) -> bool:
    """Whether a quote that seems to close a word really opens a short value, such as `'abc'`.

    An apostrophe in a comment or a here-document makes the following quotes seem reversed.
    """
    value, closed, _ = text[place + 1 : place + 200].partition(text[place])
    return bool(closed) and not any(character in value for character in " \t\n;&|<>()`")
