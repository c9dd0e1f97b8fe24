import platform
import subprocess
import sys

import pytest

# Each cycle holds a buffer, and a survivor beside it keeps the heap from shrinking.
LOST_CONNECTIONS = """
import gc, psutil
from migprobe.controller.memory import release

gc.disable()
resident = lambda: psutil.Process().memory_info().rss
before, survivors = resident(), []
for _ in range(500):
    cycle = [b"x" * 100_000]
    cycle.append(cycle)
    survivors.append(b"x" * 2_000)
held = resident() - before
release()
print((resident() - before) / held)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked to trim")
def test_buffers_in_cycles_go_back_to_the_system():
    assert float(subprocess.check_output([sys.executable, "-c", LOST_CONNECTIONS])) < 0.5
