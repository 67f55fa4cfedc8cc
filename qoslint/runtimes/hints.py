"""Tells by plain substring tests which runtimes may be given a size. That spares most containers any further work."""

import re

from qoslint.runtimes.records import Runtime
from qoslint.runtimes.table import RUNTIMES

_HINTS = tuple(dict.fromkeys(hint for runtime in RUNTIMES for hint in (*runtime.hints, *runtime.server_hints)))
_VERSION = re.compile(r"-[0-9]+(?:-(?:c[0-9]+s|(?:centos|rhel|el)[0-9]+))?$")
_SERVER_IMAGES = frozenset(image for runtime in RUNTIMES for image in runtime.images)


def find_hints(text: str) -> frozenset[str]:
    text = text.lower()
    # Faster than one pattern with all the hints.
    return frozenset([hint for hint in _HINTS if hint in text])


def image_name(image: str) -> str:
    """Returns `redis` for `registry.example/library/redis:7`."""
    return image.partition("@")[0].rpartition("/")[2].partition(":")[0]


def without_version(image: str) -> str:
    """Returns `redis` for `redis-7` or `redis-7-c9s`, as Red Hat and Fedora name their images."""
    return _VERSION.sub("", image) if "-" in image else image


def hinted_servers(hints: frozenset[str], image: str) -> tuple[Runtime, ...]:
    """Returns the servers that a container may run. Their size may be in a mounted file or behind a short flag."""
    image = without_version(image)
    if not hints and image not in _SERVER_IMAGES:
        return ()
    return tuple([each for each in RUNTIMES if image in each.images or not hints.isdisjoint(each.server_hints)])


def hinted_runtimes(hints: frozenset[str], image: str) -> tuple[Runtime, ...]:
    """Returns the runtimes to which a container with these hints may give a size."""
    if not hints:
        return ()
    candidates = (*(each for each in RUNTIMES if not each.images), *hinted_servers(hints, image))
    return tuple(each for each in candidates if not hints.isdisjoint(each.hints))
