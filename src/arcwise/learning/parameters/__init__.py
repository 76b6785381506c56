"""Estimates of a graph's parameters."""
