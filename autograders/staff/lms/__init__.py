"""Work in from a learning management system, and grades back out to it."""
