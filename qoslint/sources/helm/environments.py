"""Tells a chart's other values files, such as values-prod.yaml, from the rest of the YAML in its folder."""

import os
import re

from qoslint.read.inputs import is_manifest_name
from qoslint.sources.helm.charts import Catalog, chart_of, is_content, joined, root_of, top_of
from qoslint.system.files import UnreadableError, read_bytes

_VALUES_NAME = r"(?:values[-_.].+|.+[-_.]values)\.ya?ml"
_FIXTURES = ("ci", "test", "tests", "unittests")


def is_values_file(path: str, folder: str) -> bool:
    """Of the chart in this folder. One at the top of a repository has much YAML around it that is not."""
    top = top_of(path, folder)
    if not is_manifest_name(path) or top.startswith(".") or (is_content(path, folder) and top != "ci"):
        return False
    keys = _keys(path)
    if {"apiVersion", "kind"} <= keys:
        return False
    if top == "ci" or re.fullmatch(_VALUES_NAME, top):
        return True
    known = _keys(joined(folder, "values.yaml")) | {each.key for each in Catalog().chart(folder).dependencies}
    return 2 * len(keys & (known | {"global", "resources"})) > len(keys)


def is_environment(path: str) -> bool:
    """A values file that the hook and the gate render with its chart. A test's may be meant to fail."""
    folder = chart_of(path) if os.path.isfile(path) else None
    return folder is not None and top_of(path, folder) not in _FIXTURES and is_values_file(path, folder)


def _keys(path: str) -> set[str]:
    try:
        root = root_of(read_bytes(path))
    except UnreadableError:
        return set()
    return set(root.value) if root and isinstance(root.value, dict) else set()
