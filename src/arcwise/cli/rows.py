"""The commands that apply a network to every row of a table."""

from arcwise.cli.options import Commands

COMMANDS: Commands = []
