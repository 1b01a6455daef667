"""What running a line takes. The judge gathers it for every line, refused ones too."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.notes import Note
    from rosh.base.terms import Opening


class Host(Record):
    """A name to look up before the line runs, and where the line gives it."""

    name: str
    port: int
    start: int
    end: int


class Needs:
    """Whatever is put in here stays: nothing is ever taken out, or set back to False."""

    def __init__(self) -> None:
        self.openings: set[Opening] = set()
        self.unconfined = False  # a rule says `confine = false`
        self.environment: dict[str, str] = {}  # what its programs' entries set
        self.credentials: set[str] = set()  # secret files that its programs need
        self.hosts: dict[tuple[str, int], Host] = {}
        self.repositories: dict[str, str] = {}  # by git's own folder, the folder where git runs
        self.guards: list[str] = []  # programs that start through rosh.guard
        self.git_settings: dict[str, str] = {}
        self.files: dict[str, bytes] = {}  # for the scratch folder: harmless parts of settings
        self.notes: list[Note] = []  # those that are known before it runs
        self.insertions: dict[int, set[str]] = {}  # options to add, by their place in the line
        self.secrets: set[str] = set()  # those inside the trees that it reads
        self.listed: set[str] = set()  # folders whose names may become arguments
        self.nearby: set[str] = set()  # with no supervisor, those that a search has turned up
        self.unsearched: set[str] = set()  # folders that it can read in, and a search could not
        self.opened: set[str] = set()  # the folders of the files that it reads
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

    def mark_waits(self) -> None:
        self._waits = True

    def mark_gathers(self) -> None:
        self._gathers = True

    def mark_unseen(self) -> None:
        self._unseen = True

    def mark_exposed(self) -> None:
        self._exposed = True
