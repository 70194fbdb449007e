"""From a proposal to its receipt: summaries, decisions, the executor and recovery."""
