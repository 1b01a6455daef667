"""Guards: stand-ins for the programs that print secrets which the kernel cannot hide.

Git reads a secret out of its history, and tar out of an archive, without opening any file of that
name. A line that uses one of them has the program's folder under `path/` first in its PATH. The
guard there gets the real arguments, also from a loop or from xargs, and starts the real program in
a way that leaves the secrets out. It runs inside the line's sandbox, with the line's rights.
"""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))
START = f"{FOLDER}/start"  # guards the program whose path is its first argument

LOGIN = f"{FOLDER}/login"  # for BASH_ENV

# The variables that a guarded line has.
PATH = "ROSH_GUARD_PATH"
PYTHON = "ROSH_GUARD_PYTHON"
RULES = "ROSH_GUARD_RULES"
SCRATCH = "ROSH_GUARD_SCRATCH"

# In the line's scratch folder: the guards' own, and the file from which the runner takes notes.
OWN_FOLDER = ".rosh-guard"
NOTES = f"{OWN_FOLDER}/notes"


def path_folder(program: str) -> str:
    return f"{FOLDER}/path/{program}"
