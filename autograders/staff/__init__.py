"""The `regkit` commands: everything that touches the course folder or the gradebook."""
