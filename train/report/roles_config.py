"""The roles that a run would use, as a config to edit and pass back."""

import json
import re

from train.cleaning.dataset import Dataset
from train.cleaning.unsold import STATUS


def roles_config(data: Dataset, summary: list[str]) -> str:
    """YAML, with the summary as comments."""
    lines = [f"# {line}" for line in "\n".join(summary).splitlines()]
    lines += ["# To train with these roles, save this as roles.yaml, edit it, and add --config roles.yaml.", "roles:"]
    for name, column in data.columns.items():
        line = f"{json.dumps(name, ensure_ascii=False)}: {column.role}"
        if name in data.conventions.constants or column.reason == STATUS:
            # Its cells still decide which rows are learned from or flagged, which a given role would stop.
            line = f"# {line}"
        lines.append(f"  {line}  # {column.reason}" if column.reason else f"  {line}")
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", _escaped, line) for line in lines)


def _escaped(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
