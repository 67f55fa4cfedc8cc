"""Tells at a glance that a container sets no size, which spares nearly all containers any further work."""

from qoslint.runtimes.table import RUNTIMES

_HINTS = tuple(dict.fromkeys(hint for runtime in RUNTIMES for hint in runtime.hints))
_SERVER_IMAGES = frozenset(name for runtime in RUNTIMES for name in runtime.images)


def has_hint(text: str) -> bool:
    # Faster than one pattern with all the hints.
    return any(map(text.lower().__contains__, _HINTS))


def image_name(image: str) -> str:
    """Returns `redis` for `registry.example/library/redis:7`."""
    return image.partition("@")[0].rpartition("/")[2].partition(":")[0]


def is_server(name: str) -> bool:
    """Whether an image of this name runs a server, whose size may be in a mounted file or behind a short flag."""
    return name in _SERVER_IMAGES
