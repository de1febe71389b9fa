"""Prints one program's dependencies: those under its comment in pyproject.toml, and those under "# both programs".

python docker/requirements.py extract|train
"""

import re
import sys
from pathlib import Path


def requirements(pyproject: str, program: str) -> list[str]:
    listed = pyproject.partition("\ndependencies = [\n")[2].partition("\n]")[0]
    _, *parts = re.split(r"(?m)^ *# (both programs|extract|train)$", listed)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return re.findall(r'(?m)^ *"(.+)",$', sections["both programs"] + sections[program])


if __name__ == "__main__":
    print("\n".join(requirements(Path("pyproject.toml").read_text(), sys.argv[1])))
