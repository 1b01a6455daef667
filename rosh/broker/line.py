"""What the broker knows of the line that it serves."""

from rosh.base.records import Record
from rosh.judge.context import Context
from rosh.judge.needs import Brokered


class Line(Record):
    text: str
    context: Context
    commands: tuple[Brokered, ...]
    overlay: bool
    kept_back: frozenset[str]  # variables that the line may set only because it has an overlay
    scratches: str | None = None  # the folder that holds its scratch folder, and other lines'
