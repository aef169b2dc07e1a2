"""Grades one submission: data in (`job.Job`), data out (`result.Graded`). Knows no task by name."""
