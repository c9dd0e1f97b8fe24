"""Runs NVRTC in a child process, so that the compiler's 100 MB are freed when it ends.

It is called directly, since CuPy's own compile step needs a GPU, and cannot target sm_90a.
"""

import re
import subprocess
import sys

from migburn.builds import Build
from migburn.failure import BurnError, Cause

REFUSED = 3


def compile_kernel(build: Build, target: str) -> tuple[bytes, str]:
    """The image and the log. sm_80 gives a cubin, and compute_75 gives PTX."""
    defines = (f"-D{name}={value}" for name, value in build.defines().items())
    command = [sys.executable, "-m", __name__, build.file, target, *defines]
    done = subprocess.run(command, input=build.source().encode(), capture_output=True)
    log = done.stderr.decode(errors="replace")
    if done.returncode == REFUSED:
        raise BurnError(Cause.UNSUPPORTED, f"NVRTC cannot build {build.file} for {target}: {log}")
    if done.returncode:
        last_line = log.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise BurnError(Cause.NOT_INSTALLED, f"NVRTC does not run: {last_line}")
    return done.stdout if target.startswith("sm_") else _for_any_driver(done.stdout), log


def _for_any_driver(ptx: bytes) -> bytes:
    """The PTX with its version lowered to x.0, since a driver refuses one above its own.

    Each driver that can run this CUDA knows the version x.0, and the portable kernels need no more.
    """
    return re.sub(rb"(?m)^(\.version \d+)\.\d+", rb"\1.0", ptx, count=1)


def _compile(name: str, target: str, *defines: str) -> None:
    from cupy_backends.cuda.libs import nvrtc

    program = nvrtc.createProgram(sys.stdin.read(), name, [], [])
    options = [f"-arch={target}", "-std=c++17", "--ptxas-options=--verbose", *defines]
    try:
        nvrtc.compileProgram(program, options)
    except nvrtc.NVRTCError:
        sys.exit(REFUSED)
    finally:
        sys.stderr.write(nvrtc.getProgramLog(program))
    get_image = nvrtc.getCUBIN if target.startswith("sm_") else nvrtc.getPTX
    # CuPy takes either for a C string, and drops the last byte.
    sys.stdout.buffer.write(get_image(program) + b"\0")


if __name__ == "__main__":
    _compile(*sys.argv[1:])
