"""Data frames, arrays and their scalars as plain Python. None of their libraries is imported.

Iterating over a frame gives its columns, so each library is asked for rows in its own way. Rows
are made one at a time, since the result may be cut after the first few.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

_LIBRARIES = ("pandas", "polars", "pyarrow", "numpy")


@lru_cache(maxsize=1024)
def library_of(kind: type) -> str | None:
    packages = (parent.__module__.partition(".")[0] for parent in kind.__mro__)
    return next((each for each in packages if each in _LIBRARIES), None)


def simplify(value: Any) -> Any:
    """One step towards JSON, or the value itself if this knows of none."""
    kind: type = type(value)
    match library_of(kind):
        case "pandas":
            return _pandas(value)
        case "numpy":
            return _numpy(value)
        case "polars" if hasattr(value, "iter_rows"):
            return value.iter_rows(named=True)
        case "pyarrow" if hasattr(value, "num_rows"):
            return (value.slice(at, 1).to_pylist()[0] for at in range(value.num_rows))
        case "pyarrow" if hasattr(value, "as_py"):
            return value.as_py()
    return value


def _pandas(value: Any) -> Any:
    name = type(value).__name__
    if name in ("NaTType", "NAType"):
        return None
    if name in ("Period", "Interval"):
        return str(value)
    if hasattr(type(value), "itertuples"):
        return _rows(value)
    if hasattr(type(value), "items") and _has_labels(value.index):  # A series.
        is_flat = value.index.nlevels == 1 and value.index.is_unique
        return value.to_dict() if is_flat else _rows(value.to_frame(value.name or "value"))
    return value


def _has_labels(index: Any) -> bool:
    """Whole numbers with no name are only the positions that the rows once had."""
    return index.name is not None or index.dtype.kind not in "iu"


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    index = frame.index
    levels = [name or "index" for name in index.names] if _has_labels(index) else []
    names = _distinct(map(_heading, [*frame.columns, *levels]))
    columns, levels = names[: len(frame.columns)], names[len(frame.columns) :]
    for label, *cells in frame.itertuples(name=None):
        labels = label if index.nlevels > 1 else [label]
        yield dict(zip(levels, labels, strict=False)) | dict(zip(columns, cells, strict=True))


def _heading(label: Any) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _distinct(names: Iterable[str]) -> list[str]:
    """Columns may share a name, and then one would overwrite the other."""
    taken: dict[str, None] = {}
    for name in names:
        free, count = name, 1
        while free in taken:
            count += 1
            free = f"{name} ({count})"
        taken[free] = None
    return list(taken)


def _numpy(value: Any) -> Any:
    if type(value).__name__ == "MaskedConstant":
        return None
    if type(value).__name__ == "matrix":  # Each of its rows is a matrix again.
        return value.A
    if getattr(value, "ndim", 1) != 0:
        return value
    if hasattr(value, "__iter__") and value.dtype.kind not in "SUV":  # An array of one scalar.
        return value[()]
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind == "f":  # A float32 of 0.1 would widen to 0.10000000149.
        return float(str(value))
    if value.dtype.kind in "mM" and isinstance(value.item(), int):  # Nanoseconds, as a bare count.
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value.item()
