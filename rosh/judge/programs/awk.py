"""Read an awk program, to find where it writes, runs a command or opens a file.

`awk` may be gawk, mawk, BusyBox's or the original. They disagree on where a few tokens end, and
text that is a string to one is then code to another. Such a program is judged by its raw text.
"""

from __future__ import annotations

import re

from rosh.base.records import Record
from rosh.judge.programs.effects import RUN_HINT, Effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

TOKEN = re.compile(
    r"""(?P<space> [ \t\r]+ | \\[ \t\r]*\n | \#[^\n]* )
      | (?P<string> " (?>(?: [^"\\\n] | \\. )*) " )
      | (?P<number> 0[xX][0-9a-fA-F]++(?![\w.])
                  | (?> (?: \d+\.?\d* | \.\d+ ) (?: [eE][-+]?\d+ )? ) (?![eExX.]) )
      | (?P<name> [A-Za-z_]\w* )
      | \+\+ | -- | && | \|\| | >> | !~ | \*\*=? | [-+*/%^<>=!]=? | [][(){},;\n?:~$|@]
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
BRACKET = re.compile(r"\[\^?+\]?+(?>(?:\[:[a-z]+:\]|\[(?![:.=])|\\.|[^][\\\n])*)\]")

# A slash after one of these words starts a regular expression; after any other name it divides.
KEYWORDS = {"print", "printf", "return", "exit", "do", "else", "in"}
# After one of these it depends on the dialect.
UNSETTLED = {"length", "getline", "case", "++", "--", "regex"}
VALUES = {"name", "number", "string", "regex", ")", "]", "++", "--"}
ENDS = {";", "}", "\n", ""}
COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "~", "!~"}
CHANGES = {"=", "+=", "-=", "*=", "/=", "%=", "^=", "**=", "++", "--"}
AFTER_OPERAND = ENDS | COMPARISONS | {")", "&&", "||", ","}


class Token(Record):
    kind: str  # "name", "number", "string", "regex", "header" for the `)` of an `if`, or the text
    text: str
    depth: int  # how many ( and [ are open around it


END = Token("", "", 0)


class _Unreadable(Exception):
    """Malformed, or read differently by different awks."""


def read(program: str) -> Effects:
    """What `program` does besides printing. Several -e programs are joined by newlines."""
    try:
        tokens = list(_tokens(program))
    except _Unreadable as fault:
        return _by_raw_text(program, str(fault))
    # The padding lets every check look a few tokens ahead, and back from the first.
    tokens += [END] * 5
    confined, reads = "", {}
    # In GBK, Big5 and Shift JIS, these signs can be the second half of a character.
    if not program.isascii() and re.search(r"[^\0-\x7f][][\\]", program):
        confined = "is read differently in some East Asian encodings"
    for found in _effects(tokens):
        if found.refuse:
            return found
        confined = confined or found.confined
        reads.update(dict.fromkeys(found.reads))
    return Effects(confined=confined, reads=tuple(reads))


def _by_raw_text(program: str, fault: str) -> Effects:
    """However the text is split into tokens, an effect needs one of these words or signs."""
    text = program.replace("\\\n", "").replace("||", " ")
    message = f"cannot be read with certainty: it has {fault}"
    redirects = "print" in text and ">" in text
    if redirects or any(sign in text for sign in ("system", "|", "@", "/inet")):
        hint = "check its syntax; put a dividend in parentheses, and write \\/ inside a regex"
        return Effects(message, hint)
    if any(word in text for word in ("getline", "ARGV", "SYMTAB")):
        return Effects(confined=message)
    return Effects()


def _tokens(program: str) -> Iterator[Token]:
    at, last, subscripts = 0, END, 0
    closers: list[str] = []
    while at < len(program):
        match = TOKEN.match(program, at)
        if not match:
            raise _Unreadable("an unterminated string or a stray character")
        kind, end = match.lastgroup or match[0], match.end()
        if kind in ("/", "/=") and not _divides(program, at, last):
            kind, end = "regex", _regex_end(program, at + 1, subscripts > 0)
        text, at = program[at:end], end
        if kind == "space":
            continue
        if kind in (")", "]"):
            if not closers or (closers[-1] == "]") != (kind == "]"):
                raise _Unreadable("unbalanced brackets")
            kind = closers.pop()
        last_text, last = last.text, Token(kind, text, len(closers))
        if kind == "(":
            closers.append("header" if last_text in ("if", "while", "for") else ")")
        elif kind == "[":
            closers.append("]")
            subscripts += 1
        elif kind == "]":
            subscripts -= 1
        yield last


def _is_value(token: Token) -> bool:
    return token.kind in VALUES and token.text not in KEYWORDS


def _divides(program: str, at: int, last: Token) -> bool:
    if not _is_value(last):
        return False
    # gawk reads `/=` as the start of a regex wherever it could not be an assignment.
    unsettled = last.text in UNSETTLED or last.kind in UNSETTLED or program.startswith("/=", at)
    if unsettled and program.find("/", at + 1) >= 0:
        raise _Unreadable("a slash that may divide or start a regex")
    return True


def _regex_end(program: str, at: int, in_subscript: bool) -> int:
    while (found := program[at : at + 1]) != "/":
        if found in "\n":
            raise _Unreadable("an unterminated regex")
        if found != "[":
            at += 2 if found == "\\" else 1
            continue
        match = BRACKET.match(program, at)
        if not match or not _is_plain(match[0], in_subscript):
            raise _Unreadable("a bracket expression that awks end in different places")
        at = match.end()
    return at + 1


def _is_plain(bracket: str, in_subscript: bool) -> bool:
    inside = re.sub(r"\\.", "", bracket[1:-1])
    if "\\]" in bracket and "[" in inside:
        return False
    # Some awks end the regex at a slash even here. That is safe if they must then stumble on the
    # closing bracket: nothing hides it, and there is no subscript for it to close.
    _, slash, rest = inside.partition("/")
    return not slash or not (in_subscript or set(rest) & set('"#/['))


def _effects(tokens: list[Token]) -> Iterator[Effects]:
    printing = -1  # the depth of the print statement that is being read
    getlines: set[int] = set()  # the depths at which a `<` would name a getline's file
    for at, (kind, text, depth) in enumerate(tokens):
        last = tokens[at - 1]
        if text == "system":
            yield Effects("runs a command with system()", RUN_HINT)
        elif kind == "|":
            yield Effects("runs a command through a pipe", RUN_HINT)
        elif kind == "@" and tokens[at + 1].kind != "regex":
            yield Effects("loads or calls code with `@`", "write the whole program in the line")
        elif text in ("print", "printf"):
            printing = depth
        elif kind == ">>" or (kind == ">" and depth == printing):
            yield _output(tokens[at + 1], tokens[at + 2])
        elif text == "getline":
            getlines.add(depth)
        elif kind == "<" and depth in getlines:
            yield _input(tokens[at + 1], tokens[at + 2])
        elif text == "SYMTAB" or (text in ("ARGV", "ARGC") and not _is_only_read(tokens, at)):
            yield Effects(confined=f"may change {text}, and so the files that awk reads")

        # After an operator or a comma, a newline continues the statement.
        ends_line = _is_value(last) or last.text in ("print", "printf")
        ends = kind in (";", "}") or (kind == "\n" and ends_line)
        if depth < printing or (ends and depth == printing):
            printing = -1
        if ends or kind in COMPARISONS or kind in ("&&", "||"):
            getlines.discard(depth)
        elif text in (")", "]"):
            getlines.discard(depth + 1)


def _output(target: Token, after: Token) -> Effects:
    if after.kind in ENDS:
        if target.text == '"/dev/null"':
            return Effects()
        if target.text in ('"/dev/stdout"', '"/dev/stderr"'):
            return Effects(confined=f"writes to {target.text[1:-1]}, which may reopen a file")
    hint = "without `>` it prints the result; to print a comparison, write print (a > b)"
    return Effects("writes a file with `>`", hint, writes=True)


def _input(source: Token, after: Token) -> Effects:
    if source.text.startswith('"/inet'):
        return Effects("opens a network connection", "getline can read local files")
    if source.kind != "string" or "\\" in source.text or after.kind not in AFTER_OPERAND:
        return Effects(confined="reads a file whose name is computed")
    return Effects(reads=(source.text[1:-1],))


def _is_only_read(tokens: list[Token], at: int) -> bool:
    """Whether ARGC, or an element of ARGV, is plainly just compared, copied or printed."""
    before, after = tokens[at - 1].text, tokens[at + 1].text
    if tokens[at].text == "ARGV":
        if (after, tokens[at + 3].text) != ("[", "]"):
            return False
        after = tokens[at + 4].text
    if before in ("++", "--", "getline") or after in CHANGES:
        return False
    return after in COMPARISONS or before in COMPARISONS or before in ("=", "print", "printf")
