"""The supervisor: a process that opens files for a line, and keeps the secrets from it.

    stand-in        the process that called `start`. To the runner it is bash: it stops and ends
      supervisor    when bash does, and kills the line if the supervisor dies.
        bash

The supervisor is an ancestor of the whole line, since many systems let only an ancestor read a
process's memory. It outlives bash to serve the line's background jobs, so it cannot also be the
stand-in, which must end when bash does.

Both processes are under the line's Landlock rules. The line gets those rules a second time. That
puts it in a nested Landlock domain, from which it can neither trace the two nor read their memory.
"""
