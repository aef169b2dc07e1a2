"""A whole week of a course, on a generated class."""
