"""A quote's terms as they are stored. A decimal must come back as one, declared or not.

It is stored as text in signed scientific notation, which keeps its digits and is like no word.
"""

import re
from decimal import Decimal
from typing import Any

from recado.tools.results import ResultEncoder

_DECIMAL = re.compile(r"[+-]\d(?:\.\d+)?E[+-]\d{1,9}", re.ASCII)


class Storing(ResultEncoder):
    def _scalar(self, value: Any) -> Any:
        return super()._scalar(f"{value:+E}" if type(value) is Decimal else value)


def with_decimals(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {with_decimals(key): with_decimals(each) for key, each in stored.items()}
    if isinstance(stored, list):
        return [with_decimals(each) for each in stored]
    return Decimal(stored) if isinstance(stored, str) and _DECIMAL.fullmatch(stored) else stored
