"""Recognises files that hold the saved output of `helm template`. Nobody edits those: the chart is what gets fixed."""

import re
from collections.abc import Collection

_SOURCE = re.compile(rb"(?m)^# Source: ([^/\s]+)/(?:templates|charts|crds)/")
_LABEL = re.compile(rb"app\.kubernetes\.io/name: *[\"']?([\w.-]+)|helm\.sh/chart: *[\"']?([\w.-]+?)-v?[0-9]+\.")
_MANAGED_BY_HELM = re.compile(rb"app\.kubernetes\.io/managed-by: *[\"']?Helm")
_FIXTURES = re.compile(r"(^|/)_*(tests?|testdata|examples?|golden|snapshots?)_*/")


def is_saved_output(path: str, data: bytes, chart_names: Collection[str]) -> bool:
    """Whether one of these charts made every workload in a file, or every object if it has no workload.

    Helm's `# Source:` line proves it. Tests often drop that line, so among fixtures helm's labels are enough. Elsewhere
    they are not, since a manifest that is deployed may have begun as helm's output.
    """
    trusts_labels = bool(_FIXTURES.search(path)) and bool(_MANAGED_BY_HELM.search(data))
    if not trusts_labels and b"# Source: " not in data:
        return False

    def names_a_chart(document: bytes) -> bool:
        names = _SOURCE.findall(document)
        if not names and has_trusted_labels(document):
            names = [name or chart for name, chart in _LABEL.findall(document)]
        return any(name.decode(errors="replace") in chart_names for name in names)

    def has_trusted_labels(document: bytes) -> bool:
        return trusts_labels and bool(_MANAGED_BY_HELM.search(document))

    objects = [each for each in re.split(rb"(?m)^---", data) if re.search(rb"(?m)^kind:", each)]
    deciding = [each for each in objects if re.search(rb"(?m)^ +containers:\s*^ +- ", each)] or objects
    # A subchart's labels have its own name or its alias, so it is enough that one object names the chart.
    others = [each for each in deciding if not names_a_chart(each)]
    return len(others) < len(deciding) and all(map(has_trusted_labels, others))
