"""The judge's model of bash: flow, words, variables and redirects."""
