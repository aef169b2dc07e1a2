"""Canvas through its API."""
