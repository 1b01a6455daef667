"""Read a program as GNU sed does, to find the commands that write, execute or read a file."""

from itertools import pairwise

from rosh.judge.programs.effects import RUN_HINT, Effects

BLANKS = " \t"
DIGITS = "0123456789"


class _Stop(Exception):
    """The reading ends here, with this result."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects


def read(program: str) -> Effects:
    """What `program` does besides printing. Several -e programs are joined by newlines."""
    reader = _Reader(program)
    try:
        while reader.skip(" \t\n\r\v\f;"):
            reader.command()
    except _Stop as stop:
        return stop.effects._replace(reads=tuple(reader.reads))
    # In GBK, Big5 and Shift JIS, a byte from "0" up can be the second half of a character.
    signs = {sign for sign in reader.signs if sign >= "0"}
    if not program.isascii() and any(a > "\x7f" and b in signs for a, b in pairwise(program)):
        reader.confined = "is read differently in some East Asian encodings"
    return Effects(confined=reader.confined, reads=tuple(reader.reads))


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.confined = ""
        self.reads: list[str] = []
        self.signs = set("\\[]")  # and the delimiters: all that decide where an expression ends

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self) -> str:
        self.at += 1
        return self.text[self.at - 1 : self.at]

    def skip(self, characters: str) -> str:
        """Pass over any of `characters`, and return what follows: "" at the end."""
        while (found := self.peek()) and found in characters:
            self.at += 1
        return found

    def until(self, characters: str) -> str:
        start = self.at
        while self.peek() not in characters:  # the "" at the end is in every string
            self.at += 1
        return self.text[start : self.at]

    def unreadable(self, fault: str) -> _Stop:
        # sed creates a `w` file as soon as it parses the command, so an error later in the
        # program protects nothing. What is left unread must have no such letter at all.
        message = f"cannot be read with certainty: it has {fault}"
        if any(letter in self.text[self.at :] for letter in "wWe"):
            return _Stop(Effects(refuse=message, hint="check its syntax, or write it more plainly"))
        return _Stop(Effects(confined=message))

    def command(self) -> None:
        if self.address() and self.skip(BLANKS) == ",":
            self.at += 1
            self.address()
        if self.skip(BLANKS) == "!":
            self.at += 1
            self.skip(BLANKS)
        match self.take():
            case "{":
                pass
            case "#":
                self.comment()
            case "a" | "i" | "c":
                self.added_text()
            case ":" | "b" | "t" | "T" | "v":
                self.label()
            case "l" | "L" | "q" | "Q":
                self.skip(BLANKS + DIGITS)
                self.end()
            case "r" | "R":
                name = self.file_name()
                self.reads.append("./-" if name == "-" else name)  # here it is not standard input
            case "w" | "W" as letter:
                self.write(f"`{letter}` command")
            case "e":
                raise _executes("`e` command")
            case "s":
                self.substitution()
            case "y":
                delimiter = self.delimiter()
                self.delimited(delimiter, regex=False)
                self.delimited(delimiter, regex=False)
                self.end()
            case letter if letter and letter in "}=dDFgGhHnNpPxz":
                self.end()
            case _:
                raise self.unreadable("a missing or unknown command")

    def address(self) -> bool:
        first = self.skip(BLANKS)
        if first == "$":
            self.at += 1
        elif first in ("/", "\\"):
            if first == "\\":
                self.at += 1
            self.delimited(self.delimiter(), regex=True)
            self.skip(BLANKS + "IM")
        elif first and first in DIGITS + "+~":
            self.skip(BLANKS + DIGITS + "+~")
        else:
            return False
        return True

    def comment(self) -> None:
        """BusyBox's sed ends a comment at a carriage return too, and reads on from there."""
        self.until("\n\r")
        if self.skip("\r") not in "\n":
            raise self.unreadable("a carriage return inside a comment")

    def end(self) -> None:
        if self.skip(BLANKS) not in "\n;}#":
            raise self.unreadable("extra characters after a command")

    def delimiter(self) -> str:
        found = self.take()
        if found in "\n\\" or not found.isascii():
            raise self.unreadable("a missing or unusual delimiter")
        self.signs.add(found)
        return found

    def delimited(self, delimiter: str, *, regex: bool) -> None:
        while (found := self.take()) != delimiter:
            if found in "\n":
                raise self.unreadable("an unterminated expression")
            if found == "\\":
                self.at += 1
            elif found == "[" and regex:
                self.bracket()

    def bracket(self) -> None:
        """Inside `[...]` the delimiter and the backslash are ordinary characters."""
        for leading in "^]":
            if self.peek() == leading:
                self.at += 1
        while (found := self.take()) != "]":
            if found in "\n":
                raise self.unreadable("an unterminated bracket expression")
            if found == "[" and (kind := self.peek()) in (":", ".", "="):
                self.at += 1
                self.until(kind + "[]\n")
                if not self.text.startswith(kind + "]", self.at):
                    raise self.unreadable("an unusual character class")
                self.at += 2

    def substitution(self) -> None:
        delimiter = self.delimiter()
        self.delimited(delimiter, regex=True)
        self.delimited(delimiter, regex=False)
        flag = self.skip(BLANKS + DIGITS + "gpiImM")
        if flag == "e":
            raise _executes("`e` flag")
        if flag == "w":
            self.at += 1
            self.write("`w` flag")
        elif not self.text.startswith("\r\n", self.at):
            self.end()

    def added_text(self) -> None:
        """The text runs to the first newline that no backslash escapes, past any `;` or `}`."""
        if self.skip(BLANKS) == "\\":
            self.at += 2
        while (found := self.take()) not in "\n":
            if found == "\\":
                self.at += 1

    def label(self) -> None:
        """A blank ends a label, and another command may follow it with no `;`."""
        self.skip(BLANKS)
        start = self.at
        # Versions of sed differ on whether these characters end a label.
        if set(self.until(BLANKS + "\n;").rstrip("}\r")) & set("}#\r\v\f"):
            self.at = start
            raise self.unreadable("an unusual label")

    def file_name(self) -> str:
        self.skip(BLANKS)
        name = self.until("\n")
        if not name:
            raise self.unreadable("no file name after a command that needs one")
        return name

    def write(self, part: str) -> None:
        name = self.file_name()
        if name in ("/dev/stdout", "/dev/stderr"):
            self.confined = f"writes to {name}, which may reopen a file"
        elif name != "/dev/null":
            hint = "`p` prints the same lines"
            raise _Stop(Effects(f"writes a file with its {part}", hint, writes=True))


def _executes(part: str) -> _Stop:
    return _Stop(Effects(f"runs a command with its {part}", RUN_HINT))
