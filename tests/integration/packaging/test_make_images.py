"""What `make images` asks of each engine. `make check-images` really builds."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
OPERATOR = "example.com/gpu/migprobe-operator:"


def make(*settings, dry=True):
    command = ["make", "-C", ROOT, "images", "REGISTRY=example.com/gpu/", *settings]
    return subprocess.run(command + ["--dry-run"] * dry, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("settings", "wanted", "unwanted"),
    [
        ("ENGINE=docker", ["docker buildx build", f"--tag {OPERATOR}", "--push"], "manifest"),
        ("ENGINE=podman", [f"--manifest {OPERATOR}", "podman manifest push --all"], "--tag"),
        ("ENGINE=buildah PLATFORMS=linux/amd64", [f"docker://{OPERATOR}", "--tag"], "manifest"),
        ("ENGINE=buildah BUILD_FLAGS=--no-cache", ["buildah build", "--no-cache"], "docker://"),
    ],
)
def test_each_engine_gets_its_own_flags(settings, wanted, unwanted):
    recipe = make(*settings.split()).stdout
    assert [each for each in wanted if each not in recipe] == []
    assert unwanted not in recipe
    assert recipe.count("--target") == 3


def test_an_unknown_engine_is_refused():
    refused = make("ENGINE=kaniko", dry=False)
    assert (refused.returncode, "podman or buildah" in refused.stdout) == (2, True)
