"""Input past a limit is refused without being held in memory."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from shared import photos as decoding
from shared.tables import files as table_files
from tests.shared.test_photos import huge_png

CODE = """
import resource, sys
from pathlib import Path
import chardet, clevercsv
from shared.photos import decode, read_photo
from shared.tables.layout import read_table

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20),) * 2)
for path in map(Path, sys.argv[1:]):
    try:
        read_table(path) if ".csv" in path.name else decode(read_photo(path), 256)
    except Exception as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_every_limit_refuses_under_a_memory_cap():
    for name, size in (("large.csv", table_files.MAX_BYTES), ("large.jpg", decoding.MAX_BYTES)):
        with Path(name).open("wb") as stream:
            stream.truncate(size + 1)
    Path("packed.csv.gz").write_bytes(gzip.compress(b"1" * (16 << 20)) * 129)
    Path("pixels.png").write_bytes(huge_png())
    Path("wide.csv").write_text("a," * 100_000 + "\n" + "1," * 100_000)
    Path("cell.csv").write_text("id,text\n1," + "a" * 1_000_001)
    limits = {
        "large.csv": "2 GiB",
        "packed.csv.gz": "2 GiB",
        "wide.csv": "2,000 columns",
        "cell.csv": "1,000,000 characters",
    }
    limits |= {"large.jpg": "256 MiB", "pixels.png": "260 megapixels"}
    done = subprocess.run([sys.executable, "-c", CODE, *limits], capture_output=True, text=True, check=True)
    assert [limit in line for limit, line in zip(limits.values(), done.stdout.splitlines(), strict=True)] == [True] * 6
