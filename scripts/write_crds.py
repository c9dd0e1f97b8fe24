"""Writes the CRDs, and the chart's copies of them, from the models."""

from pathlib import Path

from migprobe.api.crds import crd_files

ROOT = Path(__file__).parent.parent
FOLDERS = (ROOT / "crds", ROOT / "charts" / "migprobe" / "crds")

if __name__ == "__main__":
    for folder in FOLDERS:
        for name, text in crd_files().items():
            (folder / name).write_text(text)
