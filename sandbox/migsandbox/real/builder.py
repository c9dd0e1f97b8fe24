"""buildah, with a store of its own in the user's cache."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from migsandbox.processes import Processes
from migsandbox.programs import locked

# Whatever a build mounts or starts ends with it, also when it is killed.
ISOLATED = (
    *("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c"),
    'mount -t tmpfs tmpfs /var/lib && "$@"',
    "sh",
)
PROXIES = ("http_proxy", "https_proxy", "no_proxy")


@contextmanager
def open_builder() -> Iterator["Builder"]:
    store = user_cache_path("migprobe") / "images"
    with locked(store), closing(Processes()) as processes:
        builder = Builder(processes, store)
        builder.buildah("rm", "--all")  # what a killed build left
        yield builder


class Builder:
    def __init__(self, processes: Processes, store: Path) -> None:
        self._processes, self._store, self.scratch = processes, store, processes.folder
        storage = self.scratch / "storage.conf"
        folders = {"graphroot": store / "layers", "runroot": store / "run"}
        lines = (f"{key} = {json.dumps(str(path))}\n" for key, path in folders.items())
        storage.write_text(f'[storage]\ndriver = "overlay"\n{"".join(lines)}')
        processes.environment |= {
            **{name: value for name, value in os.environ.items() if name.lower() in PROXIES},
            "CONTAINERS_STORAGE_CONF": str(storage),
            "BUILDAH_ISOLATION": "chroot",
            "TMPDIR": str(self.scratch),
        }

    def run(self, *command: object, stdin: str = "") -> str:
        return self._processes.run(*ISOLATED, *command, stdin=stdin, name=str(command[0]))

    def buildah(self, *arguments: object, stdin: str = "") -> str:
        return self.run("buildah", *arguments, stdin=stdin).strip()

    def ids(self) -> dict[str, str]:
        """The images' ids, by name."""
        images = json.loads(self.buildah("images", "--json")) or []
        return {name: each["id"] for each in images for name in each["names"] or []}

    def from_folder(self, name: str, root: Path, *config: str) -> None:
        container = self.buildah("from", "scratch")
        self.buildah("add", container, root, "/")
        self.buildah("config", *config, container)
        self.buildah("commit", "--rm", container, name)

    def export(self, name: str) -> Path:
        """A folder with the image's manifest.json, and its blobs under their digests."""
        exports = self._store / "exports" / name.rpartition("/")[2].replace(":", "-")
        folder = exports / self.ids()[name]
        if not folder.exists():
            shutil.rmtree(exports, ignore_errors=True)
            exports.mkdir(parents=True)
            self.buildah("push", name, f"dir:{exports}/partial")
            (exports / "partial").rename(folder)
        return folder
