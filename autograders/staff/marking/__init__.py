"""`regkit mark`: written answers and reviews, on a page or in a sheet."""
