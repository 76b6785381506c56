"""The command that explains an answer."""

from arcwise.cli.options import Commands

COMMANDS: Commands = []
