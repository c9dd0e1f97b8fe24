"""Runs `explain` on texts, without the command line."""

import io
import re

from migprobe.explain.diagnosis import diagnose
from migprobe.explain.observations import Observations
from migprobe.explain.readers import read

SAVED_AS = {
    "as it is": str.encode,
    "CRLF and a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "collapsed": lambda text: re.sub(" +", " ", text).encode(),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 ").encode(),
    "fenced": lambda text: f"```console\n{text}\n```\n".encode(),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text).encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
}


def diagnosis(*files):
    seen = Observations()
    data = (each.encode() if isinstance(each, str) else each for each in files)
    sources = [read("paste", io.BytesIO(each), seen) for each in data]
    seen.finish()
    return diagnose(seen, sources)


def gist(answer):
    return answer.gpus, answer.slices, {each.reason for each in answer.findings}


def graded(*parts):
    findings = diagnosis("".join(parts)).findings
    return [(each.reason, each.severity, each.confidence) for each in findings]
