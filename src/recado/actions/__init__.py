"""The safety core. It proposes, approves, runs and recovers, and knows of no model or chat.

Follow a write through `calls` (proposed), `gate` (checked), `decisions` (approved), `execute`
(checked again and run) and `transitions` (stored). The public `Actions` is in `recado.api`.
"""
