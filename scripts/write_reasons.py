"""Writes the enum Reason from the catalogue, so that mypy and editors know its members."""

from pathlib import Path

from pydantic.alias_generators import to_snake

from migprobe.api.catalogue import PASSIVE, PROBE

MODULE = Path(__file__).parent.parent / "operator" / "migprobe" / "api" / "reasons.py"
HEAD = '''"""Generated from catalogue/ by `make crds`. Do not edit."""

from migprobe.api.catalogue import Catalogued


class Reason(Catalogued):
'''


def module() -> str:
    return HEAD + "".join(f'    {to_snake(name).upper()} = "{name}"\n' for name in PROBE | PASSIVE)


if __name__ == "__main__":
    MODULE.write_text(module())
