"""What the runner knows of the broker. Modules import this only under TYPE_CHECKING."""

from typing import Protocol


class Companion(Protocol):
    """A process that serves a line from outside its sandbox."""

    def prepare(self, scratch: str | None, environment: dict[str, str]) -> None:
        """Add what the line needs to its scratch folder and its environment."""

    def start(self) -> None:
        """Return in a child, which is to become bash. The caller's process ends when that does."""
