"""The commands that compare graphs and learners."""

from arcwise.cli.options import Commands

COMMANDS: Commands = []
