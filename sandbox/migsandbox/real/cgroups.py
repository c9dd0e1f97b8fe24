"""A cgroup in each hierarchy, which the node takes for the root of the tree."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from migsandbox.errors import SandboxError

MOUNT = Path("/sys/fs/cgroup")
NEEDED = {"cpu", "memory", "pids"}


@dataclass(frozen=True)
class Hierarchy:
    mount: Path
    controllers: str
    """Empty for version 2."""
    own: Path
    """The folder of this process's cgroup."""

    @property
    def mount_arguments(self) -> list[str]:
        options = f"none,{self.controllers}" if "name=" in self.controllers else self.controllers
        return ["cgroup" if self.controllers else "cgroup2", options or "rw", str(self.mount)]


def hierarchies(membership: str, mounts: str) -> Iterator[Hierarchy]:
    """Parses the text of /proc/self/cgroup and /proc/self/mountinfo."""
    for _, controllers, path in (line.split(":", 2) for line in membership.splitlines()):
        for _, _, _, root, point, *_, kind, _, options in map(str.split, mounts.splitlines()):
            has_them = {*controllers.split(",")} <= {*options.split(",")}
            is_it = kind == "cgroup" and has_them if controllers else kind == "cgroup2"
            if is_it and Path(point).is_relative_to(MOUNT):
                yield Hierarchy(Path(point), controllers, Path(point, os.path.relpath(path, root)))
                break


def own_hierarchies() -> list[Hierarchy]:
    texts = (Path("/proc/self", name).read_text() for name in ("cgroup", "mountinfo"))
    return list(hierarchies(*texts))


def version(found: Sequence[Hierarchy]) -> int:
    return 2 if any(each.mount == MOUNT for each in found) else 1


def parents(found: Sequence[Hierarchy]) -> list[Path]:
    """Under version 1 our own, whose limits then hold for the node. Raises SandboxError."""
    if version(found) == 1:
        folders = [each.own for each in found]
        offered = {name for each in found for name in each.controllers.split(",")}
    else:
        # A cgroup that has processes can hand no controller on, unless it is the root.
        (own,) = (each.own for each in found if each.mount == MOUNT)
        above = (each for each in (own, *own.parents) if each.is_relative_to(MOUNT))
        folders = [next((each for each in above if _handed_on(each) >= NEEDED), MOUNT)]
        offered = _handed_on(folders[0])
    if missing := NEEDED - offered:
        raise SandboxError(f"no cgroup hands on the controllers {', '.join(sorted(missing))}")
    if locked := [folder for folder in folders if not os.access(folder, os.W_OK)]:
        raise SandboxError(f"the cgroup {locked[0]} is read-only, as in a plain container")
    return folders


class Cgroups:
    def __init__(self, folder: Path) -> None:
        """The reaper of `folder` removes them."""
        self.hierarchies = own_hierarchies()
        self.members = [parent / folder.name for parent in parents(self.hierarchies)]
        """The cgroups that a process of the node must join."""
        (folder / "cgroups").write_text("".join(f"{each}\n" for each in self.members))
        for group in self.members:
            group.mkdir()
            # Under version 1, a new cpuset is empty and takes no process.
            for name in ("cpuset.cpus", "cpuset.mems") if version(self.hierarchies) == 1 else ():
                if (group / name).exists():
                    (group / name).write_text((group.parent / name).read_text())

    def delegate(self) -> None:
        """Once the node has its cgroup namespace, its processes make way for the kubelet's tree."""
        if version(self.hierarchies) == 1:
            return
        (group,) = self.members
        (leaf := group / "daemons").mkdir()
        for pid in (group / "cgroup.procs").read_text().split():
            (leaf / "cgroup.procs").write_text(pid)
        controllers = (group / "cgroup.controllers").read_text().split()
        (group / "cgroup.subtree_control").write_text(" ".join(f"+{c}" for c in controllers))
        self.members = [leaf]


def _handed_on(group: Path) -> set[str]:
    return set((group / "cgroup.subtree_control").read_text().split())
