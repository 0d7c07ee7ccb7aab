"""Makes up values, objects and variations of a call."""
