"""The kinds of reason. Code that acts on a reason goes by these, and never by its message.

They are public, as the `code` in a verdict's JSON. Modules import this only under TYPE_CHECKING.
"""

from typing import Literal

Code = Literal[
    # The text
    "syntax",  # bash would not accept it
    "unreadable",  # bash may accept it, but rosh cannot tell what it would do
    "limit",  # it is too long or too deep to judge
    "second-parser",  # bashlex finds something that rosh's parser did not
    "dialect",  # another shell, locale or implementation may read it differently
    # The shell
    "evaluation",  # bash would expand or evaluate a value once more
    "shell-feature",
    "function",
    "unseen-commands",  # it runs commands that the line does not show
    "variable-name",
    "protected-variable",  # no line may set it
    "exported-variable",  # no line may pass it to a program
    "fixed-variable",  # rosh sets it for a program of the line
    "redirect",  # it redirects output to a file
    "scratch",  # a write to the line's own TMPDIR
    "descriptor",
    "network",
    # A command
    "unknown-program",
    "project-program",  # it comes from a virtual environment or node_modules
    "unknown-subcommand",
    "unknown-argument",
    "computed-program",
    "computed-subcommand",
    "computed-argument",
    "fed-arguments",  # a wrapper takes them from its input or from the disk
    "glob-order",
    "entry",  # the catalogue refuses or confines the program or subcommand
    "argument",  # the catalogue refuses or confines an option or operand
    "output",  # an argument names a file to write
    "embedded-program",  # a text in sed, awk, SQL or GraphQL does more than read
    "wrapper",  # the policy has wrappers = "ask"
    "command-rule",
    "git-setting",
    "repository",
    # What it reads or reaches
    "secret",
    "secret-in-tree",
    "unsearched",  # a search for secrets could not cover a tree
    "path-rule",
    "outside-workspace",
    "computed-path",
    "device",
    "url",
    "host",
    "host-lookup",
    # What it would run under
    "overlay",
    "no-overlay",
    "beyond-overlay",  # it needs the outside network, or would change the machine
    "no-sandbox",
    "opening",  # it would reach outside the sandbox, and is not proved
    # What happened after the judge
    "answer",  # a person declined the line, or nobody answered
    "audit",  # the decision could not be logged
]
