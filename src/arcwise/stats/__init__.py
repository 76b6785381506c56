"""From columns to numbers: intervals, encoding, counts and scores."""
