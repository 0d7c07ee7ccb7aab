"""Evidence: cards, generated tests, and the manifest that binds them."""
