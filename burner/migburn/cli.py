"""The `migburn` command."""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import NoReturn

from migburn.device import BurnError, Device
from migburn.report import Report, as_fields
from migburn.sequence import LEVELS, play, warm_up

MAX_HOLD_S = 3600
EXIT_WRONG_RESULTS = 1
EXIT_UNFINISHED = 3
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Stopped(BaseException):
    """Not an Exception, so that no library's handler swallows it."""


def open_gpu() -> Device:
    # Importing CuPy creates this folder, which a read-only root forbids. Nothing is cached in it.
    os.environ.setdefault("CUPY_CACHE_DIR", "/")
    try:
        from migburn.cuda import CudaDevice
    except ModuleNotFoundError as error:
        raise BurnError(
            f"{error.name} is not installed: install migprobe with the cuda12 or cuda13 extra"
        ) from error
    return CudaDevice.open()


def main(open_device: Callable[[], Device] = open_gpu) -> NoReturn:
    args = _parser().parse_args()
    report = Report()
    try:
        _on_stop_signals(_stop)
        _burn(open_device, args.hold, report)
    except (BurnError, Stopped) as error:
        report.error = str(error)
    except Exception as error:
        report.error = f"{type(error).__name__}: {error}"
    _on_stop_signals(signal.SIG_IGN)

    print(report.to_json(), flush=True)
    if args.report:
        with args.report:
            args.report.write(report.to_json())
    if any(phase.wrong for phase in report.phases):
        sys.exit(EXIT_WRONG_RESULTS)
    sys.exit(EXIT_UNFINISHED if report.error else 0)


def _burn(open_device: Callable[[], Device], hold: float, report: Report) -> None:
    """Fills in the report as it goes, so that a failure keeps what came before it."""
    device = open_device()
    report.device = device.identity
    report.kernel, report.pipe = device.kernel.name, device.kernel.pipe
    _log("device", **as_fields(device.identity))
    warm_up(device)
    for level in LEVELS:
        _log("loading", level=level, seconds=hold)
        report.phases.append(play(device, level, hold, time))
        _log("phase", **as_fields(report.phases[-1]))


def _log(event: str, **fields: object) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def _on_stop_signals(handler: Callable[[int, FrameType | None], None] | int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


def _stop(number: int, _: FrameType | None) -> NoReturn:
    raise Stopped(f"stopped by {signal.Signals(number).name}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="migburn",
        description="Play a full, then a half tensor load on the first visible GPU or MIG device. "
        "Prints JSON lines; the last is the report.",
        epilog="Exit code: 0 played, 1 wrong results, 2 usage error, 3 could not finish.",
    )
    parser.add_argument(
        "--hold", type=_hold, default=10.0, metavar="SECONDS", help="time at each level (10)"
    )
    parser.add_argument("--report", type=_writable, metavar="FILE", help="also write it here")
    return parser


def _hold(text: str) -> float:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= MAX_HOLD_S:
        raise argparse.ArgumentTypeError(
            f"expected seconds, above 0 and at most {MAX_HOLD_S}, not {text!r}"
        )
    return seconds


def _writable(text: str) -> object:
    try:
        return Path(text).open("w")
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write {text!r}: {error.strerror}") from error
