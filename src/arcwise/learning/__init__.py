"""From encoded rows to a graph and its parameters."""
