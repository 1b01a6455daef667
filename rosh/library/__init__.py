"""`rosh.Shell`: lines from Python. The caller's process only passes messages to workers.

Running a line takes a fork, signal handlers and a change of folder, none of which a library may do
to its caller. A worker is a small Python of its own that holds a Session, and does those.
"""
