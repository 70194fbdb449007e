"""One turn: the loop, its context and budget, and the review of what the model says."""
