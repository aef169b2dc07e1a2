"""Reading a handed-in notebook, repairing it, and writing the graded copy."""
