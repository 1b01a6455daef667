"""The grammars of arguments: getopt, whole words, tar's first word, find's and dd's."""

from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.policy.entry import ArgumentSpec, Entry

# An option as it was spelled, its description, and its values.
Given = tuple[Argument, ArgumentSpec, list[Argument]]


class Parsed:
    """The arguments of one program or subcommand, sorted into options and operands."""

    def __init__(self, entry: Entry, arguments: list[Argument]) -> None:
        self.entry, self.arguments = entry, arguments
        self.given: list[Given] = []
        self.operands: list[Argument] = []
        self.unlisted: list[Argument] = []  # options that the entry does not vouch for
        self.subcommand: Argument | None = None
        self.rest: list[Argument] = []  # the subcommand's arguments
        self.last_option = -1  # the index of the last option's last word
        self._next = 0
        self._ended = entry.syntax == "none"
        if entry.syntax == "tar" and arguments and not arguments[0].text.startswith("-"):
            self._old_style(self._take())
        self._read_all()

    def _read_all(self) -> None:
        while self._next < len(self.arguments) and not self.subcommand:
            self._read(self._take())
        self.rest = self.arguments[self._next :]

    def has(self, *names: str) -> bool:
        return any(name in spec.names for _, spec, _ in self.given for name in names)

    def values_of(self, name: str) -> list[Argument]:
        return [value for _, spec, values in self.given if name in spec.names for value in values]

    @property
    def after_name(self) -> list[Argument]:
        """The words that follow the entry's name, less any options before an unknown subcommand."""
        return [self.subcommand, *self.rest] if self.subcommand else self.arguments

    @property
    def subcommand_flags(self) -> list[str]:
        """The given options whose value is a subcommand, as in `python -m pip`."""
        return [flag.text for flag, spec, _ in self.given if "SUBCOMMAND" in spec.roles]

    @property
    def lacks_value(self) -> bool:
        """Whether an option still waits for its value, and would take the next word."""
        return any(spec.roles and not spec.optional and not got for _, spec, got in self.given)

    def _take(self) -> Argument:
        self._next += 1
        return self.arguments[self._next - 1]

    def _read(self, word: Argument) -> None:
        text, entry = word.text, self.entry
        if entry.syntax == "find" and text in ("!", "(", ")", ",", "--"):
            return
        if entry.syntax == "dd":
            name, equals, value = text.partition("=")
            if equals and (spec := entry.options.get("--" + name)):
                self._option(_head(word, name + "="), spec, word._replace(text=value))
                return
        if self._ended or text[:1] != "-" or text == "-":
            if not self.operands and entry.subcommands and self._chooses(word):
                self.subcommand = word
                if word.origin == "glob":
                    self.unlisted.append(word)
            else:
                self.operands.append(word)
                self._ended = self._ended or entry.syntax == "posix"
            return
        if word.origin == "glob":
            self.unlisted.append(word)  # what follows it depends on the locale's order
        if text == "--":
            self._ended = True
            return
        if spec := entry.options.get(text):
            self._option(word, spec, None)
        elif entry.syntax == "find":
            self.unlisted.append(word)
        elif text[1] == "-" or entry.syntax == "words":
            self._long(word)
        else:
            self._cluster(word)
        self.last_option = self._next - 1

    def _chooses(self, word: Argument) -> bool:
        """Whether this first operand is meant as a subcommand, known or not."""
        entry = self.entry
        start, computed, _ = word.text.partition(UNKNOWN)
        # `gh api repos/$name` cannot turn out to be `gh api graphql`.
        named = word.text in entry.subcommands or (
            computed and any(name.startswith(start) for name in entry.subcommands)
        )
        if not named and entry.operands:
            return False
        if any("SUBCOMMAND" in spec.roles for spec in entry.options.values()):
            return False  # `python pip` runs a file of that name
        if self._ended and entry.syntax != "none":
            self.unlisted.append(word)  # after `--`, programs differ
            return not entry.operands
        return True

    def _long(self, word: Argument) -> None:
        options = self.entry.options
        name, equals, value = word.text.partition("=")
        spec = options.get(name)
        if not spec and self.entry.syntax == "words":
            spec = options.get(name[1:] if name[1] == "-" else "-" + name)
            if not spec and name[1:].isdigit():
                spec = options.get("-NUM")
        if not spec:
            # Perhaps an abbreviation, but of what depends on the program's version.
            self.unlisted.append(word)
            longer = [spec for spelling, spec in options.items() if spelling.startswith(name)]
            spec = next(filter(may_be_refused, longer), longer[0] if longer else None)
        elif equals and not spec.roles:
            self.unlisted.append(word)
        if spec:
            self._option(_head(word, name), spec, word._replace(text=value) if equals else None)

    def _cluster(self, word: Argument) -> None:
        options, text = self.entry.options, word.text
        seen = set()
        for place in range(1, len(text)):
            letter = text[place]
            if letter in seen:
                continue
            seen.add(letter)
            spec = options.get("-" + letter) or (options.get("-NUM") if letter.isdigit() else None)
            if text[1].isdigit():
                spec = options.get("-NUM" + letter, spec)  # the `c` of `head -5c` takes no value
            flag = word._replace(text="-" + letter)
            if not spec:
                self.unlisted.append(flag)
            elif not spec.roles or place + 1 == len(text):
                self._option(flag, spec, None)
            else:
                value = text[place + 1 :]
                if self.entry.effect in ("set", "shell"):
                    # A shell reads on through the letters, and takes the next word as the value.
                    self.unlisted.append(word)
                if value[0] == "=" and spec.roles[0] != "TEXT":
                    # Some programs drop the `=` of `-f=x`, and some keep it.
                    self.given.append((flag, spec, [word._replace(text=value[1:])]))
                self._option(flag, spec, word._replace(text=value))
                return

    def _old_style(self, word: Argument) -> None:
        if word.text.isalpha() and (cluster := self.entry.options.get("-" + word.text)):
            self._option(word._replace(text="-" + word.text), cluster, None)
            return
        for letter in word.text:
            flag = word._replace(text="-" + letter)
            if spec := self.entry.options.get(flag.text):
                self._option(flag, spec, None)
            else:
                self.unlisted.append(flag)

    def _option(self, flag: Argument, spec: ArgumentSpec, attached: Argument | None) -> None:
        values = [attached] if attached and spec.roles else []
        if spec.roles == ("COMMAND",):
            while self._next < len(self.arguments):
                word = self._take()
                batch = word.text == "+" and values and values[-1].text in self.entry.placeholders
                if word.text == ";" or (batch and self.entry.syntax == "find"):
                    break
                values.append(word)
        elif not spec.optional:
            while len(values) < len(spec.roles) and self._next < len(self.arguments):
                values.append(self._take())
        if spec.roles == ("SUBCOMMAND",) and values:
            self.subcommand = values[0]
        self._ended = self._ended or spec.last
        self.given.append((flag, spec, values))


def specs_of(entry: Entry) -> tuple[ArgumentSpec, ...]:
    """All of an entry's operands and options."""
    return (*entry.operands, *entry.options.values())


def may_be_refused(spec: ArgumentSpec) -> bool:
    return bool(spec.refuse) or "OUTPUT" in spec.roles


def _head(word: Argument, text: str) -> Argument:
    """The start of a word, with a span of its own if the word was written without quotes."""
    if word.origin != "literal" or word.end - word.start != len(word.text):
        return word._replace(text=text)
    return Argument(text, word.start, word.start + len(text))


def place_operands(
    parsed: Parsed,
) -> tuple[list[tuple[ArgumentSpec, list[Argument]]], list[Argument]]:
    """Each of the entry's operands with the words that fill it, and the words that fit none."""
    specs = parsed.entry.operands
    for _, option, _ in parsed.given:
        if option.operands is not None:
            specs = option.operands
    placed, rest = [], parsed.operands
    for spec in specs:
        if spec.roles == ("ASSIGNMENT",):
            count = next((n for n, word in enumerate(rest) if "=" not in word.text), len(rest))
        else:
            count = len(rest) if spec.repeats or spec.roles == ("COMMAND",) else 1
        placed.append((spec, rest[:count]))
        rest = rest[count:]
    return placed, rest
