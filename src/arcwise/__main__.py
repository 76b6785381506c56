"""Lets `python -m arcwise` stand for the command."""

from arcwise.cli.main import run

if __name__ == "__main__":
    run()
