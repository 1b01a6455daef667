"""A draft as stored data: what it holds, how that differs from the workspace, and applying it.

rosh.run.overlay mounts a draft and runs lines in it. docs/drafts.md describes the files.

store.py     where a draft lies, and the lock that its users take in turn
holder.py    the process that keeps a draft mounted, and how to reach it
view.py      the files as a line in the draft sees them, worked out with no mount
tree.py      reading a tree without ever following a link
bases.py     what each file was when the draft first changed it
changes.py   the differences, and which of them may reach the workspace
patch.py     the differences as text
journal.py   changing the workspace, all or nothing
clearing.py  taking changes out of a draft, and discarding one
history.py   the commits, branches and stashes that were made in a draft
later.py     the files that something will run or obey
"""
