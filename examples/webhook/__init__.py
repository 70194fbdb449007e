"""Refunds over a messaging channel that has no buttons. See docs/channels.md."""
