"""The errors that end a command with a message, and the statuses that go with them."""

REFUSED = 126
USAGE = 2


class UsageError(Exception):
    """A mistake of the caller's, reported in one line with status 2."""


class PolicyError(Exception):
    """A policy or configuration that cannot be used. Its text names the file, place and fix."""


class RunError(Exception):
    """Bash could not be started as the permit demands, so nothing was run."""
