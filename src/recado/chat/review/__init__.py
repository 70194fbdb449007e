"""The review: a model's prose reaches the user only if it claims nothing that didn't happen."""
