import json
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pydantic import BaseModel, ConfigDict

from recado import Limits, anyone, read
from tests.tools.test_results import returning

SALES = {"shop": ["tea", "tea", "pan"], "units": [1, 2, 4]}
ROWS = [{"shop": "tea", "units": 1}, {"shop": "tea", "units": 2}, {"shop": "pan", "units": 4}]
FRAME = pd.DataFrame(SALES)
GAPS = pd.DataFrame(
    {
        "at": pd.to_datetime(["2040-01-07 10:00", None]),
        "price": [1.5, None],
        "count": pd.array([1, None], dtype="Int64"),
    }
)
GAP_ROWS = [
    {"at": "2040-01-07T10:00:00", "price": 1.5, "count": 1},
    {"at": None, "price": None, "count": None},
]


class Report(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    rows: pd.DataFrame


CASES = {
    "frame": (FRAME, ROWS),
    "filtered": (FRAME.iloc[[2, 0, 1]], [ROWS[2], *ROWS[:2]]),
    "empty": (FRAME[:0], []),
    "gaps": (GAPS, GAP_ROWS),
    "records": (GAPS.to_dict("records"), GAP_ROWS),
    "row": (GAPS.iloc[1], GAP_ROWS[1]),
    "grouped": (FRAME.groupby("shop").sum(), [ROWS[2], {"shop": "tea", "units": 3}]),
    "two levels": (FRAME.set_index(["shop", "units"]), ROWS),
    "two headings": (FRAME[2:].groupby("shop").agg(["max"]), [{"shop": "pan", "units max": 4}]),
    "same heading": (pd.DataFrame([[1, 2]], columns=["a", "a"]), [{"a": 1, "a (2)": 2}]),
    "labelled": (FRAME[["units"]].agg(["sum"]), [{"index": "sum", "units": 7}]),
    "column": (FRAME["units"], [1, 2, 4]),
    "counts": (FRAME["shop"].value_counts(), {"tea": 2, "pan": 1}),
    "same label": (FRAME.set_index("shop")["units"], ROWS),
    "period": (pd.Period("2040-01"), "2040-01"),
    "in a model": (Report(rows=FRAME), {"rows": ROWS}),
    "polars": (pl.DataFrame(SALES), ROWS),
    "polars gaps": (pl.Series([date(2040, 1, 7), None]), ["2040-01-07", None]),
    "numbers": ([FRAME["units"].sum(), np.float32(0.1), np.bool_(True)], [7, 0.1, True]),
    "text": (np.array(["a"]), ["a"]),
    "times": (np.array(["2040-01-07T10:00", "NaT"], "M8[ns]"), ["2040-01-07T10:00:00", None]),
    "arrays": ([np.array(3), np.array("a"), np.eye(2, dtype=int)], [3, "a", [[1, 0], [0, 1]]]),
    "masked": (np.ma.array([1, 2], mask=[False, True]), [1, None]),
    "structured": (np.array([("tea", 1)], [("shop", "U3"), ("units", int)]), ROWS[:1]),
    "keys": ({np.int64(1): np.float64("nan")}, {"1": None}),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_frame_arrives_as_rows_with_null_for_what_is_missing(start, case):
    value, shown = CASES[case]
    bench = await start(returning(lambda: value))
    assert await bench.seen("get") == {"status": "success", "data": shown}


@pytest.mark.parametrize("library", [pd, pl])
async def test_a_long_frame_is_cut_and_marked(start, library):
    frame = library.DataFrame({"n": np.arange(1_000_000)})
    bench = await start(returning(lambda: frame), limits=Limits(result_size=5000))
    text = json.dumps(await bench.seen("get"))
    assert "[cut" in text
    assert len(text) < 7000


async def test_a_tool_may_declare_that_it_returns_them(start):
    @read(allow=anyone)
    def sales() -> tuple[np.int64, pl.DataFrame]:
        return np.int64(7), pl.DataFrame(SALES)

    assert (await (await start(sales)).call("sales")).data == [7, ROWS]
