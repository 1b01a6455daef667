"""Reading JSON as people write it in settings files: with comments and trailing commas."""

import json
import re
from typing import Any


class MalformedError(ValueError):
    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


def load(text: str) -> Any:
    """Raises MalformedError."""
    import json5  # late, since it is slow to import

    try:
        # json5 leaves an escaped surrogate pair as two halves, which json joins.
        return json.loads(json.dumps(json5.loads(text.removeprefix("\ufeff"))))
    except RecursionError:
        raise MalformedError("it is nested too deeply") from None
    except ValueError as error:
        found = re.fullmatch(r"<string>:(\d+) (.*)", str(error), re.DOTALL)
        line, problem = (int(found[1]), found[2]) if found else (1, str(error))
        raise MalformedError(problem, line) from None
