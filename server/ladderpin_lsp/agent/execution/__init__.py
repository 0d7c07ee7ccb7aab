"""Makes one call, and reads its answer."""
