"""Makes small edits to a function, to choose rungs and to rate them."""
