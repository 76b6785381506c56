"""Networks in and out: a file per format."""
