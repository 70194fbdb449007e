"""Trains each language's detectors: `make train`. See docs/contributing.md."""
