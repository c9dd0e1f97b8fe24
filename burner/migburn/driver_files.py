"""The kernel driver's files in /proc and /dev. A container may lack any of them."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DriverFiles:
    root: Path = Path("/")

    def version(self) -> str | None:
        return self._find("nvidia/version", r"^NVRM version:.*?\s(\d{3,}\.[\d.]+)\s")

    def profiling_is_for_admins(self) -> bool | None:
        value = self._find("nvidia/params", r"^RmProfilingAdminOnly:\s*(\d)")
        return None if value is None else value != "0"

    def gpu_uuid(self, bus_id: str) -> str | None:
        # Until the driver has read it from the GPU, it shows question marks.
        return self._information(bus_id, r"^GPU UUID:\s*(GPU-[0-9a-f-]{36})$")

    def only_gpu_instance(self, bus_id: str) -> int | None:
        """The id of the only instance with a capability file here, which CUDA needs to use it."""
        if (gpu := self._information(bus_id, r"^Device Minor:\s*(\d+)$")) is None:
            return None
        minors = re.findall(r"(?m)^(\S+) (\d+)$", self._read("nvidia-caps/mig-minors"))
        present = {path.name for path in self.root.glob("dev/nvidia-caps/*")}
        held = [capability for capability, minor in minors if f"nvidia-cap{minor}" in present]
        # These come with rights over every instance.
        if "config" in held or "monitor" in held:
            return None
        ids = {int(found[1]) for each in held if (found := re.match(rf"gpu{gpu}/gi(\d+)/", each))}
        return ids.pop() if len(ids) == 1 else None

    def _information(self, bus_id: str, pattern: str) -> str | None:
        return self._find(f"nvidia/gpus/{bus_id.lower()}/information", pattern)

    def _find(self, name: str, pattern: str) -> str | None:
        found = re.search(pattern, self._read(name), re.MULTILINE)
        return found[1] if found else None

    def _read(self, name: str) -> str:
        try:
            return (self.root / "proc/driver" / name).read_text(errors="replace")
        except OSError:
            return ""
