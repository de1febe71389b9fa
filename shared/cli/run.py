"""How a command ends."""

import io
import signal
import sys
import warnings
from collections.abc import Callable

from shared.cli.output import printable
from shared.errors import InputError, first_line


def run_command(work: Callable[[], object]) -> int:
    """Run a command's work and give its exit status: 0 done, 2 bad input, 1 anything else."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A container is stopped with SIGTERM; it should save its work as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # odd EXIF data is not the user's concern
            work()
    except (InputError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "can't start new thread" not in str(error):
            raise
        print(
            f"error: out of memory or threads ({first_line(error)}). Raise this process's limit, or use fewer rows.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("Stopped. Nothing was left half-written; the same command can be run again.", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
