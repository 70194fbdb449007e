"""Recorded conversations, played through the public API: `make replay`."""
