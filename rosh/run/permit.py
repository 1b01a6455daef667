"""What the runner accepts and what it gives back."""

from rosh.hints import Mapping, NamedTuple


class Permit(NamedTuple):
    """Leave to run one text, with the restrictions to apply. Only rosh.permits makes one."""

    text: str
    environment: Mapping[str, str]  # all of bash's, apart from the scratch folder
    confined: bool  # apply the kernel layer, and run nothing if that fails
    hidden: frozenset[str] = frozenset()  # real paths of files and folders that stay unreadable
    opens: frozenset[str] = frozenset()  # of "network", "unix" and "overlay"
    workspace: str | None = None
    git_index: str | None = None  # an index to give git a scratch copy of
    layers: tuple[str, ...] = ()  # tool caches, which an overlay covers as it does the workspace


class State(NamedTuple):
    """What a line leaves for the next one. It comes from the line, so it is not trusted."""

    folder: str
    stack: tuple[str, ...]  # pushd's, below the folder itself
    variables: Mapping[str, str]  # OLDPWD too
    exported: frozenset[str]
    arrays: Mapping[str, tuple[str, ...]]
    status: int


class Call(NamedTuple):
    """How bash is called."""

    flags: tuple[str, ...] = ()  # such as "-e", or "-o" and "pipefail"
    arguments: tuple[str, ...] = ()  # $0, $1 and so on
    state: State | None = None  # to start from; the final one is then reported


class Result(NamedTuple):
    status: int  # 128+N after signal N
    state: State | None = None
    exited: bool = False  # the line ended through `exit`; known only where the state is


class RunError(Exception):
    """Bash could not be started as the permit demands, so nothing was run."""
