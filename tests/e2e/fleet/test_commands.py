"""The commands as a user runs them, with this sandbox's kubeconfig."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from migsandbox.processes import inherited_environment

PAGE = Path(__file__).parents[3] / "docs" / "guides" / "quickstart.md"


@pytest.fixture
def shell(fleet, tmp_path):
    environment = inherited_environment() | {"KUBECONFIG": str(fleet.sandbox.kubeconfig)}
    folders = (Path(sys.executable).parent, fleet.sandbox.programs, environment["PATH"])
    environment |= {"PATH": ":".join(map(str, folders)), "HOME": str(tmp_path)}

    def run(line):
        done = subprocess.run(
            line, shell=True, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert "\x1b" not in done.stdout + done.stderr
        return done

    return run


def test_the_walk_through_of_a_slice_that_never_nears_full_load(fleet, shell, tmp_path):
    section = PAGE.read_text().partition("## A slice under full load")[2].partition("\n## ")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines()
    fleet.until(lambda: shell("migprobe doctor").returncode == 0)
    doctor, run, page, bug, status = (shell(line.replace("gpu-7", "scaled")) for line in lines)
    assert [each.returncode for each in (doctor, run, page, bug, status)] == [0, 1, 1, 1, 1]
    assert "nvidia.com/mig-4g.40gb" in doctor.stdout
    assert "Failed: ScaledToSmallestSlice" in run.stdout
    assert "<svg" in (tmp_path / "a100.html").read_text()
    assert "DCGM_FI_PROF_GR_ENGINE_ACTIVE" in (text := (tmp_path / "bug.md").read_text())
    assert fleet.get("uprobe", "a100")["status"]["evidence"]["burner"]["device"]["uuid"] not in text
    assert re.search(r"1 \S+ on scaled\s", status.stdout)
    assert fleet.get("uprobe", "a100")["status"]["findings"][0]["fix"] in run.stdout


def test_a_fleets_report_comes_from_the_cluster_through_the_kubectl_plugin(fleet, shell):
    fleet.apply_to("two", ["busy", "away"])
    fleet.status("two")
    done = shell("kubectl migprobe report uprobe/two -o markdown")
    assert done.returncode == 3
    assert all(word in done.stdout for word in ("NoFreeDevice", "NodeInMaintenance"))
    causes = json.loads(shell("kubectl migprobe status -o json").stdout)["causes"]
    assert ["busy"] in [cause["nodes"] for cause in causes]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("migprobe --context=elsewhere status", "elsewhere"),
        ("migprobe report nothing", "no file, probe or run named nothing"),
        ("migprobe run gpu -l 'a b=c'", "spec.nodeSelector"),
    ],
)
@pytest.mark.wording
def test_bad_input_names_its_cause(shell, line, words):
    done = shell(line)
    assert done.returncode == 2
    assert words in done.stderr
