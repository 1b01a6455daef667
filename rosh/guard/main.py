"""Where a guard starts."""

from __future__ import annotations

import os
import sys

from rosh.base.text import escape
from rosh.guard.program import Program, Refusal


def main(character_type: str, name: str, *arguments: str) -> None:
    environment = dict(os.environ, LC_CTYPE=character_type)
    if not character_type:
        del environment["LC_CTYPE"]
    try:
        program = Program(name, environment)
        if program.name == "git":
            from rosh.guard import git

            git.run(program, list(arguments))
        elif program.name == "git-upload-pack":
            from rosh.guard import clones

            clones.run(program, list(arguments))
        elif program.name == "sqlite3":
            from rosh.guard import sqlite

            sqlite.run(program, list(arguments))
        else:
            from rosh.guard import archives

            archives.run(program, list(arguments))
    except Refusal as refusal:
        message, hint = map(escape, refusal.args)
        print(f"rosh: refused, {name} was not run: {message}\n  hint: {hint}", file=sys.stderr)
        sys.exit(126)
    except OSError as error:
        print(f"rosh: {name} was not run: {escape(str(error))}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
    except KeyboardInterrupt:
        sys.exit(130)
