"""What a real node needs of its host. These start no node, and need no root."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from migprobe.cli import app
from migsandbox.errors import SandboxError
from migsandbox.real import cgroups, host, images

V1_MOUNTS = """\
25 1 0:23 / /sys/fs/cgroup ro shared:9 - tmpfs tmpfs ro,mode=755
26 25 0:24 / /sys/fs/cgroup/unified rw shared:10 - cgroup2 cgroup2 rw,nsdelegate
27 25 0:25 / /sys/fs/cgroup/systemd rw shared:11 - cgroup cgroup rw,xattr,name=systemd
28 25 0:26 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
29 25 0:27 /docker/a /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
"""
V1_MEMBERSHIP = "3:memory:/docker/a/job\n2:cpu,cpuacct:/\n1:name=systemd:/user.slice\n0::/\n"


def test_hierarchies_of_version_1_are_found_wherever_they_are_mounted():
    found = list(cgroups.hierarchies(V1_MEMBERSHIP, V1_MOUNTS))
    assert cgroups.version(found) == 1
    own = [str(each.own.relative_to(cgroups.MOUNT)) for each in found]
    assert own == ["memory/job", "cpu,cpuacct", "systemd/user.slice", "unified"]
    assert found[2].mount_arguments == ["cgroup", "none,name=systemd", "/sys/fs/cgroup/systemd"]
    with pytest.raises(SandboxError, match="controllers pids"):
        cgroups.parents(found)


def test_under_version_2_the_node_goes_below_the_nearest_cgroup_with_controllers(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    handed_on = {".": "cpu io memory pids", "user": "cpu memory pids", "user/shell": ""}
    for name, controllers in handed_on.items():
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "cgroup.subtree_control").write_text(controllers)
    mounts = f"30 1 0:26 / {tmp_path} rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"
    found = list(cgroups.hierarchies("0::/user/shell\n", mounts))
    assert (cgroups.version(found), cgroups.parents(found)) == (2, [tmp_path / "user"])
    for name in (".", "user"):
        (tmp_path / name / "cgroup.subtree_control").write_text("memory pids")
    with pytest.raises(SandboxError, match="controllers cpu"):
        cgroups.parents(found)


def test_the_demo_says_at_once_all_that_is_missing(monkeypatch, tmp_path):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("PATH", str(tmp_path))
    refused = CliRunner().invoke(app, ["demo", "--node", "real"])
    assert refused.exit_code == 2
    needs = "needs root, and /usr/sbin on the PATH, and these packages: apt-get install buildah"
    assert needs in refused.stderr


def test_a_folder_of_ready_programs_needs_two_more(tmp_path):
    with pytest.raises(SandboxError, match="kubelet and kube-proxy"):
        host.check_programs(tmp_path)


def test_an_installed_wheel_builds_only_a_clone_of_migprobe(monkeypatch, tmp_path):
    checkout = Path(__file__).parents[3]
    monkeypatch.setattr(images, "ROOT", tmp_path)
    monkeypatch.chdir(checkout)
    assert images.find_checkout() == checkout
    (tmp_path / "Dockerfile").touch()
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "another"')
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SandboxError, match="in a clone"):
        images.find_checkout()
