"""What instructors do: start a course, release it, and upgrade it."""
