"""The options of the commands that run a load."""

from typing import Annotated

import typer

from migprobe.api.choices import MAX_TOLERANCE, MIN_TOLERANCE, Load

LoadKind = Annotated[Load, typer.Option(help="The kind of work.")]
Hold = Annotated[
    str | None, typer.Option(metavar="DURATION", help="At each level, from 5s to 10m.")
]
Tolerance = Annotated[
    float, typer.Option(min=MIN_TOLERANCE, max=MAX_TOLERANCE, help="Of the true load.")
]
