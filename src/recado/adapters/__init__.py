"""Recado's tools inside other agent frameworks. Each module needs the extra of the same name."""
