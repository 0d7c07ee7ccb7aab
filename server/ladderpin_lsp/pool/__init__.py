"""Agent processes: start, pool, deadlines, cancel, reap."""
