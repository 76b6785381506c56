"""How probable each graph is: by the bootstrap, by Markov chains, or exactly."""
