"""What running a line takes. The judge gathers it for every line, refused ones too."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.notes import Note
    from rosh.base.terms import Opening
    from rosh.policy.entry import Entry


class Host(Record):
    """A name to look up before the line runs, and where the line gives it."""

    name: str
    port: int
    start: int
    end: int


class Destination(Record):
    """A host that a command names. A NUL in its name is computed."""

    name: str
    port: int  # for TCP; else 0
    loopback: bool
    place: int  # where the word that names it starts
    pin: str  # how the program is tied to its addresses


class Brokered(Record):
    """A command that starts through the broker."""

    words: tuple[str, ...]  # with a NUL for whatever the line's text does not settle
    place: int | None  # where it starts in the line, unless it is inside another shell's text
    entry: Entry
    named: int  # how many words it takes to name that entry
    openings: frozenset[Opening]
    destinations: tuple[Destination, ...]
    only_looks: bool  # it needs only to see processes or network interfaces, which is harmless
    builtin: bool

    @property
    def is_local(self) -> bool:
        """Whether it names hosts, and only the loopback."""
        return bool(self.destinations) and all(host.loopback for host in self.destinations)


class Needs:
    """Whatever is put in here stays: nothing is ever taken out, or set back to False."""

    def __init__(self) -> None:
        self.openings: set[Opening] = set()
        self.no_overlay: str | None = None  # why it must do without the overlay that it asks for
        self.unconfined = False  # a rule says `confine = false`
        self.environment: dict[str, str] = {}  # what its programs' entries set
        self.credentials: set[str] = set()  # secret files that its programs need
        self.brokered: list[Brokered] = []
        self.hosts: dict[tuple[str, int], Host] = {}
        self.repositories: dict[str, str] = {}  # by git's own folder, the folder where git runs
        # Not None if a brokered command follows HTTP redirects. It holds curl's --resolve options,
        # by name and port.
        self.redirects: dict[tuple[str, int], str] | None = None
        self.guards: list[str] = []  # programs that start through rosh.guard
        self.git_settings: dict[str, str] = {}
        self.files: dict[str, bytes] = {}  # for the scratch folder: harmless parts of settings
        self.notes: list[Note] = []  # the notes that are known before it runs
        self.insertions: dict[int, set[str]] = {}  # options to add, by their place in the line
        self.secrets: set[str] = set()  # the secrets inside the trees that it reads
        self.listed: set[str] = set()  # folders whose names may become arguments
        self.nearby: set[str] = set()  # with no supervisor: the secrets that a search has found
        # folders that it may read in, and that could not be searched
        self.unsearched: set[str] = set()
        self.opened: set[str] = set()  # the folders of the files that it reads
        self.project_path = False  # it gets the caller's PATH, with the workspace's folders
        self._unseen = self._exposed = self._waits = self._gathers = False

    @property
    def unseen(self) -> bool:
        """Whether the line may open files that the judge cannot name."""
        return self._unseen

    @property
    def exposed(self) -> bool:
        """Whether a program other than git may come upon a secret.

        If none may, git can be left to read the secrets that it tracks, as `git status` must.
        """
        return self._exposed

    @property
    def waits(self) -> bool:
        """Whether the line may open a file long after it has started."""
        return self._waits

    @property
    def gathers(self) -> bool:
        """Whether it takes whatever files are in a tree, or match a glob, when it gets there."""
        return self._gathers

    @property
    def overlaid(self) -> bool:
        """Whether the line asks for an overlay, and gets one."""
        return "overlay" in self.openings and not self.no_overlay

    def copy(self) -> Needs:
        """For adding to the needs of a finished decision, which must itself stay as it is."""
        twin = Needs()
        for name, value in vars(self).items():
            setattr(twin, name, value.copy() if isinstance(value, set | dict | list) else value)
        return twin

    def mark_waits(self) -> None:
        self._waits = True

    def mark_gathers(self) -> None:
        self._gathers = True

    def mark_unseen(self) -> None:
        self._unseen = True

    def mark_project_path(self) -> None:
        self.project_path = True

    def mark_exposed(self) -> None:
        self._exposed = True
