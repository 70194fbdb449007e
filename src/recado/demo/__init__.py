"""A sample shop and its courier. `recado.demo:assistant` is their assistant.

Importing this starts nothing and downloads nothing: the shop's database and the courier's
process come into being when a tool first needs them.
"""

from recado.demo.app import USERS, assistant, build

__all__ = ["USERS", "assistant", "build"]
