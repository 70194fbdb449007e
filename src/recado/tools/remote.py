"""The function of a tool that another system defines, and may define differently tomorrow."""

from abc import ABC, abstractmethod

from recado.user import User


class Remote(ABC):
    definition: str | None = None  # A digest. A proposal runs only the one that it was made for.

    @property
    @abstractmethod
    def withheld(self) -> bool:
        """Whether it is known not to be the tool that was listed. It is then offered to nobody."""

    @abstractmethod
    async def require_ready(self, user: User) -> None:
        """Awaited by the gate before each read, proposal and claim. It raises as a check does."""
