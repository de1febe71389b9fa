"""Whether there is an NVIDIA GPU, asked of the driver itself, which takes no heavy import."""

import ctypes
import os


def gpu_problem() -> str:
    """Why there is none to use; nothing if there is one."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver was found"
    gpus = ctypes.c_int()
    found = driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(gpus)) == 0 and gpus.value > 0
    return "" if found else "the NVIDIA driver sees no GPU"
