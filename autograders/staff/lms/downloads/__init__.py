"""Reading what staff have of the work, from whatever source, into each student's hand-ins."""
