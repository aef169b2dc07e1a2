"""Running a notebook in a kernel, and keeping the record of what it did."""
