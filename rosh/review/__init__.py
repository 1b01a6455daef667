"""An `ask` to a person's answer: the explanation, the risk label, and the console."""
