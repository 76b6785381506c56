"""Tables and networks, in and out."""
