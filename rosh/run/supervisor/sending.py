"""Which of the files that a download opens are for its client."""

from __future__ import annotations

import os
import stat
import sys

from rosh import guard
from rosh.base import resources
from rosh.base.paths import inside, inside_any
from rosh.run.sandbox.confinement import Supervision
from rosh.run.supervisor.listener import Call
from rosh.run.supervisor.lookup import Place

_SYSTEM = ("/usr", "/lib", "/lib64", "/etc", "/proc", "/sys", "/nix/store")
_SOFTWARE = (*_SYSTEM, sys.prefix, sys.base_prefix, resources.PACKAGE)
_ALWAYS_READ = ("gconv-modules.cache", "pyvenv.cfg")  # by glibc and by Python, without O_CLOEXEC


def sent(call: Call, place: Place, flags: int, supervision: Supervision) -> str | None:
    """The name to log for a file that is being opened, if any. For git, it is the repository."""
    if not stat.S_ISREG(place.status.st_mode) or flags & os.O_ACCMODE == os.O_WRONLY:
        return None
    if call.executable() in supervision.git:
        folder, name = os.path.split(place.real)
        # There are more HEADs among a repository's logs and remotes. A linked work tree's folder
        # has `commondir` in place of `objects`.
        marks = (f"{folder}/objects", f"{folder}/commondir")
        is_top = name == "HEAD" and any(map(os.path.exists, marks))
        return folder if is_top else None
    # The loader and the C library open what a program needs with O_CLOEXEC, and these servers
    # open what they send without it. So /etc/passwd is named only where it is downloaded.
    for_itself = flags & os.O_CLOEXEC or os.path.basename(place.real) in _ALWAYS_READ
    needed = for_itself and inside_any(place.real, _SOFTWARE)
    return None if needed or inside(place.real, guard.FOLDER) else place.real
