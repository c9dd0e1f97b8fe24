"""What a query gives: series, each with its labels and samples."""

from collections.abc import Mapping

from pydantic import BaseModel

Labels = Mapping[str, str]
Point = tuple[float, float]
"""A time and a value."""


class Row(BaseModel):
    """One series of an answer. An instant vector or a scalar has one item in `values`."""

    metric: dict[str, str]
    values: list[Point]
