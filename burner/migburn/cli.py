"""The `migburn` command."""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn, TextIO

from migburn.burn import burn
from migburn.device import Gpu, Load
from migburn.report import Report, as_fields
from migburn.sequence import Clock

MAX_HOLD_S = 3600
MIN_LEVEL, MAX_LEVEL = 0.1, 0.9
EXIT_WRONG_RESULTS = 1
EXIT_UNFINISHED = 3


def _find_real_gpu() -> Gpu:
    # Imported only once the signal handlers are in place.
    from migburn.gpu import find_gpu

    return find_gpu()


def main(find: Callable[[], Gpu] = _find_real_gpu, clock: Clock = time) -> NoReturn:
    args = _parser().parse_args()
    if args.version:
        _print(f"migburn {version('migprobe')}")
        sys.exit()
    load = Load(args.load)
    reports = burn(find, load, args.level, args.hold, (signal.SIGTERM, signal.SIGINT), clock)
    report = Report(load=load)
    for newer in reports:
        _log_changes(report, newer)
        report = newer
    if args.report:
        _save(args.report, report)
    _print(report.to_json())
    # Not sys.exit, which would wait for CUDA's clean-up. The driver frees the device.
    os._exit(_exit_code(report))


def _exit_code(report: Report) -> int:
    if any(phase.wrong for phase in report.phases):
        return EXIT_WRONG_RESULTS
    return EXIT_UNFINISHED if report.error else 0


def _log_changes(old: Report, new: Report) -> None:
    if new.device and not old.device:
        _log("device", **as_fields(new.device))
    if new.kernel and not old.kernel:
        _log("loading", load=new.load, kernel=new.kernel)
    for phase in new.phases[len(old.phases) :]:
        _log("phase", **as_fields(phase))


def _log(event: str, **fields: object) -> None:
    _print(json.dumps({"event": event, **fields}))


def _print(line: str, stream: TextIO = sys.stdout) -> None:
    # A closed pipe or a full disk must not cost the report file or the exit code.
    with suppress(OSError):
        print(line, file=stream, flush=True)


def _save(path: Path, report: Report) -> None:
    try:
        path.write_text(report.to_json())
    except OSError as error:
        _print(f"migburn: cannot write {str(path)!r}: {error.strerror}", sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="migburn",
        description="Run a full, then a lower load on the first visible GPU or MIG device. "
        "Prints JSON lines; the last is the report.",
        epilog="Exit code: 0 done, 1 wrong results, 2 usage error, 3 could not finish.",
    )
    parser.add_argument(
        "--load", choices=[load.value for load in Load], default="tensor", help="the work (tensor)"
    )
    parser.add_argument(
        "--hold",
        type=_hold,
        default=10.0,
        metavar="SECONDS",
        help=f"time at each level (10; at most {MAX_HOLD_S})",
    )
    parser.add_argument(
        "--level",
        type=_level,
        default=0.5,
        metavar="SHARE",
        help=f"the second level, as a share of full load (0.5; from {MIN_LEVEL} to {MAX_LEVEL})",
    )
    parser.add_argument("--report", type=_writable, metavar="FILE", help="also write it here")
    parser.add_argument(
        "--version", action="store_const", const=True, help="show the version and exit"
    )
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


def _level(text: str) -> float:
    try:
        level = float(text)
    except ValueError:
        level = 0
    if not MIN_LEVEL <= level <= MAX_LEVEL:
        raise argparse.ArgumentTypeError(
            f"expected a share of full load, from {MIN_LEVEL} to {MAX_LEVEL}, not {text!r}"
        )
    return level


def _writable(text: str) -> Path:
    try:
        Path(text).open("a").close()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write {text!r}: {error.strerror}") from error
    return Path(text)
