"""Leads the sandbox's process group. When its input closes, it ends the group and its files.

That happens however the sandbox's owner ends, SIGKILL included. Usage: reaper.py FOLDER
"""

import os
import shutil
import signal
import sys
import time

if __name__ == "__main__":
    sys.stdin.read()
    group = os.getpgrp()
    if os.fork():
        os.wait()
    else:
        os.setsid()  # leaves the group, to outlive it
        os.killpg(group, signal.SIGKILL)
        time.sleep(0.2)  # a dying process may still write
        shutil.rmtree(sys.argv[1], ignore_errors=True)
