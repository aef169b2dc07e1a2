"""The right answer to each task, for any valid choice a student can make. Nothing is stored."""
