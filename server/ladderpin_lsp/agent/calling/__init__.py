"""Makes one call in the world, and gives its result."""
