"""Runs a piece of work once for each of its writes, renames and deletions, with a fault at that call."""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

FAULTS = {"kill": 0, "interrupt": 1, "full disk": 2}


def with_fault_library(library, module, *arguments):
    """Run a module's `survive(*arguments)` in a process that has the library preloaded. Gives the faults survived."""
    code = f"from {module} import survive; print(survive(*{arguments!r}))"
    environment = os.environ | {"LD_PRELOAD": str(library), "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return int(done.stdout.splitlines()[-1])


def at_every_point(fault, prepare, work, check):
    library = ctypes.CDLL(os.environ["LD_PRELOAD"])
    gc.freeze()  # or each collection would walk, and in a child copy, every object of the libraries
    point = 0
    while point := point + 1:
        prepare()
        if (child := os.fork()) == 0:
            os._exit(_faulted(library, point, fault, work))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            break
        assert status == (-signal.SIGKILL if fault == "kill" else 3), f"{fault} at point {point} ended with {status}"
        check()
    return point - 1


def _faulted(library, point, fault, work):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        library.arm(point, FAULTS[fault])
        work()
        return 3 if library.disarm() else 0
    except (KeyboardInterrupt, OSError):
        return 3
    except BaseException:
        library.disarm()
        traceback.print_exc()
        return 4
