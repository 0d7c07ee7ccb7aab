"""numpy: its arrays and its random numbers."""
