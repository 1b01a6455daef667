"""The keys that rosh adds to prompt-toolkit's emacs and vi sets."""

from collections.abc import Callable

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import (
    Condition,
    emacs_mode,
    has_focus,
    is_searching,
    vi_insert_mode,
    vi_navigation_mode,
)
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.search import SearchDirection, accept_search, start_search

from rosh.repl.completion import Completer


def bindings(
    line: Buffer,
    completer: Completer,
    unfinished: Callable[[str], bool],
    recall: Callable[[str], str],
) -> KeyBindings:
    keys = KeyBindings()
    editing = has_focus(line)

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        if is_searching():
            accept_search()
        if (text := recall(line.text)) != line.text:
            line.document = Document(text)
        if unfinished(line.text):
            # On the last row, the new one goes after the text, as it does in bash.
            if line.document.on_last_line:
                line.cursor_position = len(line.text)
            line.insert_text("\n")
        else:
            event.app.exit(result=line.text)

    @keys.add("escape", "enter", filter=editing & emacs_mode)
    def new_row(event: KeyPressEvent) -> None:
        line.insert_text("\n")

    @keys.add("tab", filter=editing & ~vi_navigation_mode)
    def complete(event: KeyPressEvent) -> None:
        if line.complete_state:
            line.complete_next()
            return
        # Done at once, not as a task, so that keys typed ahead come after it.
        length, certain, choice = completer.advance(line.document.text_before_cursor)
        if certain:
            line.delete_before_cursor(length)
            line.insert_text(certain)
        if choice:
            line.start_completion()

    @keys.add("c-r", filter=editing & vi_insert_mode)
    def search(event: KeyPressEvent) -> None:
        start_search(direction=SearchDirection.BACKWARD)

    @keys.add("c-c")
    @keys.add("<sigint>")
    def abandon(event: KeyPressEvent) -> None:
        event.app.exit(exception=KeyboardInterrupt())

    @keys.add("c-d", filter=editing & Condition(lambda: not line.text))
    def leave(event: KeyPressEvent) -> None:
        event.app.exit(exception=EOFError())

    @keys.add("c-z")
    def nothing_to_stop(event: KeyPressEvent) -> None:
        """Ignore Ctrl-Z, which prompt-toolkit would insert into the line."""

    return keys
