"""Tables in and out: a file per format, and the typing of their columns."""
