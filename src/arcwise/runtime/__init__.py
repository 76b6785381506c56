"""What every other folder stands on: errors, limits, notices, compiled kernels, seeds and threads."""
