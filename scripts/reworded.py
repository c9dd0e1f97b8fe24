"""Runs pytest, with the given arguments, on a copy of migprobe whose every sentence is reworded.

It shows that no code and no test of behaviour depends on the words of a message.
"""

import codecs
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from jinja2 import Environment

PACKAGE = Path(__file__).parent.parent / "operator" / "migprobe"
TEMPLATES = {"phrases", "headline", "message", "fix"}
WORD = re.compile(r"(?<![^\s(])[A-Za-z][a-z']*(?=[.,:;)]*(?:\s|$))")
"""A word of English, and not a name such as spec.hold or GPU_UTIL."""


def reworded(node: Any, is_template: bool = False) -> Any:
    if isinstance(node, dict):
        return {key: reworded(each, is_template or key in TEMPLATES) for key, each in node.items()}
    if not is_template:
        return node
    return "".join(
        WORD.sub(lambda word: codecs.encode(word[0], "rot13"), text) if kind == "data" else text
        for _, kind, text in Environment().lex(node)
    )


def main(arguments: list[str]) -> int:
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(PACKAGE, Path(folder, "migprobe"))
        for file in copy.glob("api/catalogue/*.yaml"):
            catalogue = reworded(yaml.safe_load(file.read_text()))
            file.write_text(yaml.safe_dump(catalogue, sort_keys=False))
        environment = os.environ | {"PYTHONPATH": folder}
        where = [sys.executable, "-c", "import migprobe; print(migprobe.__file__)"]
        if not subprocess.check_output(where, env=environment, text=True).startswith(folder):
            sys.exit("Python does not import the reworded copy, so the tests would prove nothing.")
        pytest = [sys.executable, "-m", "pytest", "-m", "not wording", *arguments]
        return subprocess.run(pytest, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
