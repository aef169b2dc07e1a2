"""Signs of copying: leads for a person, which never touch a score."""
