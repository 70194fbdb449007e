"""Declaring tools, and everything that is worked out from a declaration at start-up."""
