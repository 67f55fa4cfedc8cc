"""The minor versions of Kubernetes in which behaviour that qoslint mirrors changed."""

OLDEST = 29
DEFAULT = 34  # the newest that is checked against a real server

POD_RESOURCES_FIELD = 32  # accepted, and dropped in silence
SIDECAR_OOM_SCORE = 32
POD_RESOURCES = 34
STATEFUL_SET_TEMPLATE_VALIDATED = 34
POD_RESOURCES_DEFAULTED_LATE = 37
