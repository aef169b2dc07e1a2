"""What is handed in, its results and marks, and where each student stands."""
