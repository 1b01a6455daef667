"""The judge's own matchers, for one command or path."""

from rosh.judge.command.rules import deciding
from rosh.policy.rules import PathRules


def command_rule(rules, text):
    return deciding(rules, text, text)


def path_rule(rules, path, home):
    return PathRules(rules, home).rule(path)
