"""Makes sure of a finding before it is shown."""
