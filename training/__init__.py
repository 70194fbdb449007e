"""Trains each language's two detectors: `make train`. See docs/contributing.md."""
