"""The public verbs that start from a raw table."""
