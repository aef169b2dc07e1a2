"""One pytest module per task, and in sub-packages the machinery that runs them."""
