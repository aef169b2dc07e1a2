"""`regkit upgrade`: the new release's content, merged with the instructor's edits."""
