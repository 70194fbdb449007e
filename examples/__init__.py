"""Applications built on Recado. Run one with `python -m examples.NAME`."""
