"""The supervisor: a process that opens files for a line, and keeps the secrets from it.

    stand-in        the process that called `start`. To the runner it is bash: it stops and ends
      supervisor    when bash does, and kills the line if the supervisor dies.
        bash

The supervisor is an ancestor of the whole line, since many systems let only an ancestor read a
process's memory. It stays for the line's background jobs, which is why it is not the stand-in too.
Both are under the line's Landlock rules. The line is under them twice, which keeps it out of both.
"""
