"""A permit and streams in, a result out. Nothing here knows of policies, or prints a message."""

from rosh.run.permit import Permit, Result, Streams


def run(permit: Permit, streams: Streams) -> Result:
    """Run the permit's text in bash, and wait for it. Raises RunError if nothing was run."""
    if streams.terminal:
        from rosh.run.process import terminal

        return terminal.run(permit, streams)
    from rosh.run.process import pipes

    return pipes.run(permit, streams)
