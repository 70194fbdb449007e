"""What users install. `python -m tests.packaging.declared` pins each to its lower bound."""

import tomllib
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
_EXTRAS = [lines for name, lines in _PROJECT["optional-dependencies"].items() if name != "dev"]
REQUIREMENTS = [Requirement(line) for line in chain(_PROJECT["dependencies"], *_EXTRAS)]

if __name__ == "__main__":
    for each in REQUIREMENTS:
        [bound] = (limit.version for limit in each.specifier if limit.operator == ">=")
        print(f"{each.name}=={bound}")
