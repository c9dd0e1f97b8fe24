import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from migsandbox.bundled import CHART

ROOT = Path(__file__).parents[3]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT, GROUPS = PYPROJECT["project"], PYPROJECT["dependency-groups"]
NOT_IN_A_CLUSTER = {"cryptography", "grpcio-tools", "nvidia-ml-py", "platformdirs", "py-rattler"}


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0] for each in requirements}


def lock(name):
    text = (ROOT / "requirements" / f"{name}.txt").read_text()
    return text.replace("\\\n", "").splitlines()


def pins(name):
    return {line.split()[0] for line in lock(name)}


def test_there_is_one_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == PROJECT["version"]


def test_the_burner_knows_it():
    shown = subprocess.check_output([sys.executable, "-m", "migburn", "--version"], text=True)
    assert shown == f"migburn {PROJECT['version']}\n"


def test_the_operators_image_has_all_but_the_sandboxs_and_the_gpus_libraries():
    assert names(GROUPS["operator"]) == names(PROJECT["dependencies"]) - NOT_IN_A_CLUSTER
    assert not names(lock("operator")) & NOT_IN_A_CLUSTER


@pytest.mark.parametrize("cuda", PROJECT["optional-dependencies"])
def test_a_burners_image_has_its_extra_and_none_of_the_operators_libraries(cuda):
    extra = names(PROJECT["optional-dependencies"][cuda])
    assert names(GROUPS[f"burner-{cuda}"]) == extra | {"nvidia-ml-py"}
    assert not names(lock(f"burner-{cuda}")) & names(lock("operator"))


@pytest.mark.parametrize("group", sorted(set(GROUPS) - {"dev"}))
def test_an_images_lock_has_hashes_and_the_versions_that_are_tested(group):
    assert names(GROUPS[group]) <= names(lock(group))
    assert all("--hash=sha256:" in line and "://" not in line for line in lock(group))
    assert not names(pins(group) - pins("dev")) & names(pins("dev"))
