"""`migprobe explain`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from migprobe.cli.exit_codes import give_up
from migprobe.cli.output import Output, Verbose

if TYPE_CHECKING:
    from migprobe.api.diagnosis import Diagnosis

SLOW_BYTES = 20_000_000


def explain(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Saved or pasted output, up to 512 MB each, or -."),
    ],
    output: Annotated[
        Output, typer.Option("--output", "-o", help="json prints counts and findings.")
    ] = Output.TEXT,
    verbose: Verbose = False,
) -> None:
    """Diagnose saved output of the exporter, Prometheus, nvidia-smi or dcgmi, with no cluster.

    It reads metrics, console and API answers, nvidia-smi's table, -q, -q -x, -L and CSV, dcgmi
    dmon, exporter logs and /proc/driver/nvidia/params. Several files give one diagnosis.

    Example: nvidia-smi | migprobe explain - /proc/driver/nvidia/params

    Exit code: 0 no finding is an error, 1 one is, 3 the input proves nothing either way, 2 usage
    error, or a file that is empty, binary, unknown or too large.
    """
    from migprobe.api.model import one_line
    from migprobe.explain.diagnosis import diagnose
    from migprobe.explain.observations import Observations
    from migprobe.explain.readers import Unreadable, check_size, read

    seen, sources = Observations(), []
    for file in dict.fromkeys(files):
        name = "the input" if file == "-" else one_line(file, 200)
        try:
            check_size(size := 0 if file == "-" else Path(file).stat().st_size)
            if size > SLOW_BYTES:
                typer.echo(f"Reading {size // 10**6} MB from {name}.", err=True)
            if file == "-" and sys.stdin.isatty():
                typer.echo("Paste the output, then press Ctrl-D.", err=True)
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as data:
                sources.append(read(name, data, seen))
        except OSError as error:
            give_up(f"cannot read {name}: {error.strerror}")
        except Unreadable as error:
            give_up(f"{name}: {error}")
    seen.finish()
    conclude(diagnose(seen, sources), output, verbose)


def conclude(diagnosis: "Diagnosis", output: Output, verbose: bool) -> NoReturn:
    import json

    from rich.console import Console

    from migprobe.explain.view import diagnosis_lines

    if output is Output.JSON:
        typer.echo(json.dumps(diagnosis.to_wire(), indent=2))
    else:
        # Unwrapped, so that a command in a fix can be copied, and a pipe gets whole sentences.
        Console().print(*diagnosis_lines(diagnosis, verbose), sep="\n", soft_wrap=True)
    raise typer.Exit(diagnosis.exit_code)
