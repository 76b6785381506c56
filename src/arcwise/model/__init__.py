"""Small immutable types: variables, encoded rows, graphs, networks and prior knowledge."""
