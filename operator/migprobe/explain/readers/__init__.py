"""Offers each line of a paste to the reader of each format, since one paste often holds several."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import IO, Protocol

from migprobe.api.diagnosis import SourceFile, UnreadLine
from migprobe.api.model import Unreadable, one_line
from migprobe.explain.observations import Observations
from migprobe.explain.readers import api_json, paste
from migprobe.explain.readers.dmon import Dmon
from migprobe.explain.readers.logs import Log, Params
from migprobe.explain.readers.series import Metrics
from migprobe.explain.readers.smi_csv import SmiCsv
from migprobe.explain.readers.smi_list import SmiList
from migprobe.explain.readers.smi_query import SmiQuery, SmiXml
from migprobe.explain.readers.smi_table import SmiTable

MAX_BYTES = 512_000_000
MAX_LINE = 100_000
"""Only JSON has longer lines."""
MAX_SILENT_LINES = 100_000
"""A file is unknown if so many lines at its start say nothing."""
SHOWN = 5
EXPECTED = (
    "expected the DCGM exporter's metrics or log, Prometheus's console or API output, nvidia-smi "
    "(the table, -q, -q -x, -L or CSV), dcgmi dmon, or /proc/driver/nvidia/params"
)


class Reader(Protocol):
    format: str

    def take(self, line: str) -> bool:
        """Whether the line is of this format. Its spaces are trimmed, and runs of them are one."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 10**6} MB: select fewer nodes or fields")


def read(name: str, data: IO[bytes], seen: Observations) -> SourceFile:
    """Adds what a file says to `seen`."""
    reading, before = _Reading(seen), seen.mentions
    lines = reading.read(_lines(io.BufferedReader(data)))  # type: ignore[arg-type]
    if seen.mentions == before:
        first = "".join(f' (line {e.line} is "{e.text}")' for e in reading.first_unread[:1])
        raise Unreadable(f"nothing in it is about a GPU{first}; {EXPECTED}")
    return SourceFile(
        name=one_line(name, 200),
        formats=list(reading.formats),
        lines=lines,
        unread=reading.unread,
        first_unread=reading.first_unread,
    )


def _lines(data: io.BufferedReader) -> Iterator[str]:
    # Not plain UTF-8: PowerShell saves a command's output as UTF-16.
    text, size = io.TextIOWrapper(data, json.detect_encoding(data.peek()), errors="replace"), 0
    while line := text.readline(MAX_BYTES + 1 - size):
        if not size and "\0" in line:
            raise Unreadable(f"it is binary, not text; {EXPECTED}")
        check_size(size := size + len(line))
        yield line


class _Reading:
    def __init__(self, seen: Observations) -> None:
        self.formats: dict[str, None] = {}
        self.unread = 0
        self.first_unread: list[UnreadLine] = []
        self._seen = seen
        seen.invocations += 1
        self._series, self._dmon, self._csv = Metrics(seen), Dmon(seen), SmiCsv(seen)
        self._readers: list[Reader] = [
            *(self._series, SmiXml(seen), SmiList(seen), SmiTable(seen), self._dmon),
            *(Params(seen), Log(seen), self._csv, SmiQuery(seen)),
        ]
        self._json, self._json_start = io.StringIO(), 0

    def read(self, lines: Iterable[str]) -> int:
        number, before = 0, self._seen.mentions
        for number, raw in enumerate(lines, 1):
            if (
                number == MAX_SILENT_LINES
                and self._seen.mentions == before
                and not self._json_start
            ):
                break
            if self._json_start and api_json.CONTINUES.match(bare := paste.unindented(raw)):
                self._json.write(bare)
            elif not self._series.take_known(raw):
                self._end_json()
                self._take(number, raw)
        self._end_json()
        self._dmon.end()
        self._series.end()
        return number

    def _take(self, number: int, raw: str) -> None:
        if len(raw) > MAX_LINE:
            self._start_json(number, raw)
            return
        line, before = paste.cleaned(raw), self._seen.mentions
        if not line:
            return
        if paste.OMISSION.search(line):
            self._seen.excerpt = True
        if command := paste.command_in(line):
            self._seen.excerpt |= bool(paste.NARROWS.search(command))
            self._series.end()
            self._dmon.expect(command)
            self._csv.expect(command)
            self._seen.invocations += 1
            return
        for reader in self._readers:
            if reader.take(line):
                if self._seen.mentions > before:
                    self.formats[reader.format] = None
                return
        if api_json.OPENS.match(line):
            self._start_json(number, raw)
            return
        if not paste.DECORATION.fullmatch(line):
            self._skip(number, line)
        # What follows prose may be of another time. A comment or another metric says no such thing.
        if not paste.FOREIGN_METRIC.match(line):
            self._series.end()

    def _start_json(self, number: int, raw: str) -> None:
        self._json_start = number
        self._json.write(paste.unindented(raw))

    def _end_json(self) -> None:
        if not self._json_start:
            return
        text, start, before = self._json.getvalue(), self._json_start, self._seen.mentions
        self._json, self._json_start = io.StringIO(), 0
        number, position = start, 0
        failures = api_json.read(text, self._series, self._seen)
        if self._seen.mentions == before:
            for number, line in enumerate(text.strip().split("\n"), start):
                self._skip(number, line)
            return
        self.formats[api_json.FORMAT] = None
        for failure in failures:
            number, position = number + text.count("\n", position, failure), failure
            self._skip(number, text[failure : failure + 200])

    def _skip(self, number: int, line: str) -> None:
        self.unread += 1
        if len(self.first_unread) < SHOWN:
            self.first_unread.append(UnreadLine(line=number, text=one_line(line[:400], 100)))
