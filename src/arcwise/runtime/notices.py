"""Remarks to the user about what was done with their input."""

import logging

logger = logging.getLogger("arcwise")


def notify(message: str) -> None:
    """Tell the user something. It reaches standard error unless they have set up the "arcwise" logger."""
    logger.warning("%s", message)
