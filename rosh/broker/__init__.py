"""The broker: it starts the commands that need an opening or a credential, which no line has.

    broker              outside the sandbox. To the runner it is bash, and ends when bash does
      bash              confined
        client          stands in the line where the command was written
      worker            one for each request: judges it, passes on signals, and reports the end
        the command     in a sandbox of its own, on the client's streams

`permits` is the way in. `routing` leads a line's commands to the `client`. `service` is the broker,
and `worker` a worker. `ruling` decides what becomes of a `request`, and trusts nothing in it.
"""
