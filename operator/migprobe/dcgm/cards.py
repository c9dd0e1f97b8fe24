"""How many compute slices a card has, by its model's name."""

import re

QUARTERS, SEVENTHS = 4, 7
IN_QUARTERS = r"(?i).*(A30|RTX.PRO.6000).*"
"""All other models are in sevenths. Also valid in PromQL."""


def slices_of(model: str) -> int:
    return QUARTERS if re.fullmatch(IN_QUARTERS, model) else SEVENTHS
