"""Answers from a network."""
