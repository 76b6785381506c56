"""Splits, metrics, decision thresholds and significance tests. Nothing here knows what a model is."""
