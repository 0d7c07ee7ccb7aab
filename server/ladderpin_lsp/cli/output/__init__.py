"""Results as text, JSON and annotations for CI."""
