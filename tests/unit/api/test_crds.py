import json
from pathlib import Path

import pytest
import yaml

from migprobe.api.crds import crd_files, probe_spec_schema

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("folder", ["crds", "charts/migprobe/files/crds"])
def test_the_committed_crds_match_the_models(folder):
    committed = {path.name: path.read_text() for path in (ROOT / folder).iterdir()}
    assert committed == crd_files(), "run `make crds`"


def test_the_charts_schema_of_a_probe_matches_the_models():
    schema = json.loads((ROOT / "charts/migprobe/values.schema.json").read_text())
    assert schema["definitions"]["probeSpec"] == probe_spec_schema(), "run `make crds`"


def undescribed(schema, path):
    for name, child in schema.get("items", schema).get("properties", {}).items():
        if "description" not in child:
            yield f"{path}.{name}"
        yield from undescribed(child, f"{path}.{name}")


@pytest.mark.parametrize("name", crd_files())
def test_every_field_has_a_description(name):
    (version,) = yaml.safe_load(crd_files()[name])["spec"]["versions"]
    missing = set(undescribed(version["schema"]["openAPIV3Schema"], ""))
    assert missing == {".apiVersion", ".kind", ".metadata"}
