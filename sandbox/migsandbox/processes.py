"""A private folder, and a group of processes that cannot outlive their owner."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from migsandbox.errors import SandboxError
from migsandbox.loopback import reserve_port

# What programs and CUDA need to find their libraries. Above all, no KUBECONFIG and no proxy.
INHERITED = ("PATH", "LD_LIBRARY_PATH", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "LANG")


def inherited_environment(*first_on_path: Path) -> dict[str, str]:
    kept = {name: os.environ[name] for name in INHERITED if name in os.environ}
    # A child has another HOME and working folder, so it would not find this process's packages.
    path = (*first_on_path, *(Path(entry).absolute() for entry in sys.path[1:]))
    return kept | {"PYTHONPATH": os.pathsep.join(map(str, path))}


class Processes:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="migprobe-"))
        self.environment = inherited_environment() | {"HOME": str(self.folder)}
        self._running: dict[str, subprocess.Popen[str]] = {}
        self._reservations: list[socket.socket] = []
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name("reaper.py"), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )

    def port(self) -> int:
        """A loopback port for one of the processes to listen on."""
        self._reservations.append(reserve_port())
        return int(self._reservations[-1].getsockname()[1])

    def start(self, name: str, *command: object, flags: Mapping[str, object] | None = None) -> None:
        options = (f"--{flag}={value}" for flag, value in (flags or {}).items())
        with self._log(name).open("wb") as log:
            self._running[name] = self._spawn(name, [*command, *options], subprocess.DEVNULL, log)

    def pid_of(self, name: str) -> int:
        return self._running[name].pid

    def run(self, *command: object, stdin: str = "", name: str = "") -> str:
        """Runs a command to its end, and returns its output."""
        name = name or Path(str(command[0])).name
        process = self._spawn(name, command, subprocess.PIPE, subprocess.PIPE)
        output, errors = process.communicate(stdin)
        if process.returncode:
            raise SandboxError(f"{name} failed: {errors.strip() or output.strip()}")
        return output

    def stop(self, name: str) -> None:
        process = self._running.pop(name)
        process.kill()
        process.wait()

    def restart(self, name: str) -> None:
        command = self._running[name].args
        assert isinstance(command, list)
        self.stop(name)
        self.start(name, *command)

    def check(self) -> None:
        for name, process in self._running.items():
            if (code := process.poll()) is not None:
                raise SandboxError(f"{name} exited with code {code}:\n{self._tail(name)}")

    def wait_for(self, name: str, is_up: Callable[[], bool], seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while not is_up():
            self.check()
            if time.monotonic() > deadline:
                raise SandboxError(f"{name} was not up after {seconds} s:\n{self._tail(name)}")
            time.sleep(0.1)

    def close(self) -> None:
        self._reaper.communicate()  # its output ends once all is cleared away
        for process in self._running.values():
            process.wait()
        for reservation in self._reservations:
            reservation.close()

    def _spawn(
        self, name: str, command: Sequence[object], stdin: int, output: int | IO[bytes]
    ) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                list(map(str, command)),
                stdin=stdin,
                stdout=output,
                stderr=output,
                text=True,
                cwd=self.folder,
                env=self.environment,
                process_group=self._reaper.pid,
            )
        except OSError as error:
            raise SandboxError(f"cannot start {name}: {error}") from error

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def _tail(self, name: str) -> str:
        return "\n".join(self._log(name).read_text(errors="replace").splitlines()[-8:])
