"""Each public function here is a suite: it takes a seed, and prints its tables."""
