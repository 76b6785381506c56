"""The ``arcwise`` command."""
