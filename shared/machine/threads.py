"""The one thread budget that every library is given."""

import os
from functools import cache


@cache
def thread_budget() -> int:
    """Cores that this process may use: its CPU quota and affinity, lowered by OMP_NUM_THREADS."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(asked)) if asked.isdigit() and int(asked) > 0 else cpu_count()
