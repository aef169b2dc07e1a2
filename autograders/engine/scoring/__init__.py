"""From that record to a verdict on each criterion, notes, and reasons for review."""
