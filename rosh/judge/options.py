"""The grammars of arguments: getopt, whole words, tar's first word, find's and dd's."""

from rosh.judge.expansion import Argument
from rosh.judge.scope import UNKNOWN
from rosh.policy.entry import Entry, Slot

# An option as it was spelled, its description, and its values.
Given = tuple[Argument, Slot, list[Argument]]


class Reading:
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
        while self._next < len(arguments) and not self.subcommand:
            self._read(self._take())
        if self.subcommand:
            self.rest = arguments[self._next :]

    def has(self, *names: str) -> bool:
        return any(name in slot.names for _, slot, _ in self.given for name in names)

    def _take(self) -> Argument:
        self._next += 1
        return self.arguments[self._next - 1]

    def _read(self, word: Argument) -> None:
        text, entry = word.text, self.entry
        if entry.syntax == "find" and text in ("!", "(", ")", ",", "--"):
            return
        if entry.syntax == "dd":
            name, equals, value = text.partition("=")
            if equals and (slot := entry.options.get("--" + name)):
                self._option(_head(word, name + "="), slot, word._replace(text=value))
                return
        if self._ended or text[:1] != "-" or text == "-":
            if not self.operands and entry.subcommands and self._chooses(word):
                self.subcommand = word
                self.unlisted += [word] * (word.origin == "glob")
            else:
                self.operands.append(word)
                self._ended = self._ended or entry.syntax == "posix"
            return
        if word.origin == "glob":
            self.unlisted.append(word)  # what follows it depends on the locale's order
        if text == "--":
            self._ended = True
            return
        if slot := entry.options.get(text):
            self._option(word, slot, None)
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
        named = word.text in entry.subcommands or UNKNOWN in word.text
        if not named and entry.operands:
            return False
        if any("SUBCOMMAND" in slot.roles for slot in entry.options.values()):
            return False  # `python pip` runs a file of that name
        if self._ended and entry.syntax != "none":
            self.unlisted.append(word)  # after `--`, programs differ
            return not entry.operands
        return True

    def _long(self, word: Argument) -> None:
        options = self.entry.options
        name, equals, value = word.text.partition("=")
        slot = options.get(name)
        if not slot and self.entry.syntax == "words":
            slot = options.get(name[1:] if name[1] == "-" else "-" + name)
            if not slot and name[1:].isdigit():
                slot = options.get("-NUM")
        if not slot:
            # Perhaps an abbreviation, but of what depends on the program's version.
            self.unlisted.append(word)
            longer = [slot for spelling, slot in options.items() if spelling.startswith(name)]
            slot = next(filter(is_guarded, longer), longer[0] if longer else None)
        elif equals and not slot.roles:
            self.unlisted.append(word)
        if slot:
            self._option(_head(word, name), slot, word._replace(text=value) if equals else None)

    def _cluster(self, word: Argument) -> None:
        options, text = self.entry.options, word.text
        seen = set()
        for place in range(1, len(text)):
            letter = text[place]
            if letter in seen:
                continue
            seen.add(letter)
            slot = options.get("-" + letter) or (options.get("-NUM") if letter.isdigit() else None)
            if text[1].isdigit():
                slot = options.get("-NUM" + letter, slot)  # the `c` of `head -5c` takes no value
            flag = word._replace(text="-" + letter)
            if not slot:
                self.unlisted.append(flag)
            elif not slot.roles or place + 1 == len(text):
                self._option(flag, slot, None)
            else:
                value = text[place + 1 :]
                if self.entry.effect in ("set", "shell"):
                    # A shell reads on through the letters, and takes the next word as the value.
                    self.unlisted.append(word)
                if value[0] == "=" and slot.roles[0] != "TEXT":
                    # Some programs drop the `=` of `-f=x`, and some keep it.
                    self.given.append((flag, slot, [word._replace(text=value[1:])]))
                self._option(flag, slot, word._replace(text=value))
                return

    def _old_style(self, word: Argument) -> None:
        for letter in word.text:
            flag = word._replace(text="-" + letter)
            if slot := self.entry.options.get(flag.text):
                self._option(flag, slot, None)
            else:
                self.unlisted.append(flag)

    def _option(self, flag: Argument, slot: Slot, attached: Argument | None) -> None:
        values = [attached] if attached and slot.roles else []
        if slot.roles == ("COMMAND",):
            while self._next < len(self.arguments):
                word = self._take()
                batch = word.text == "+" and values and values[-1].text in self.entry.placeholders
                if word.text == ";" or (batch and self.entry.syntax == "find"):
                    break
                values.append(word)
        elif not slot.optional:
            while len(values) < len(slot.roles) and self._next < len(self.arguments):
                values.append(self._take())
        if slot.roles == ("SUBCOMMAND",) and values:
            self.subcommand = values[0]
        self._ended = self._ended or slot.last
        self.given.append((flag, slot, values))


def is_guarded(slot: Slot) -> bool:
    return bool(slot.refuse) or "OUTPUT" in slot.roles


def _head(word: Argument, text: str) -> Argument:
    """The start of a word, with a span of its own if the word was written without quotes."""
    if word.origin != "literal" or word.end - word.start != len(word.text):
        return word._replace(text=text)
    return Argument(text, word.start, word.start + len(text))


def place_operands(reading: Reading) -> tuple[list[tuple[Slot, list[Argument]]], list[Argument]]:
    """Each operand slot with its operands, and the operands that fit none."""
    slots = reading.entry.operands
    for _, option, _ in reading.given:
        if option.operands is not None:
            slots = option.operands
    placed, rest = [], reading.operands
    for slot in slots:
        if slot.roles == ("ASSIGNMENT",):
            count = next((n for n, word in enumerate(rest) if "=" not in word.text), len(rest))
        else:
            count = len(rest) if slot.repeats or slot.roles == ("COMMAND",) else 1
        placed.append((slot, rest[:count]))
        rest = rest[count:]
    return placed, rest
