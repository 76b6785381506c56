"""Searches for a graph."""
