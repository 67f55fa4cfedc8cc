"""Which names Kubernetes accepts, for objects and for resources."""

import re
from functools import lru_cache

from qoslint.model.quantity import QuantityError, parse

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_LABEL = re.compile(_LABEL)
_DNS_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_NAME_PART = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")

QOS_RESOURCES = ("cpu", "memory")
STANDARD_RESOURCES = ("cpu", "memory", "ephemeral-storage")


@lru_cache(maxsize=1024)
def is_dns_label(name: str) -> bool:
    return len(name) <= 63 and _DNS_LABEL.fullmatch(name) is not None


def is_dns_subdomain(name: str) -> bool:
    return len(name) <= 253 and _DNS_SUBDOMAIN.fullmatch(name) is not None


def is_qualified(name: str) -> bool:
    prefix, slash, rest = name.rpartition("/")
    return (not slash or is_dns_subdomain(prefix)) and len(rest) <= 63 and _NAME_PART.fullmatch(rest) is not None


def is_huge_pages(resource: str) -> bool:
    return resource.startswith("hugepages-")


def is_native(resource: str) -> bool:
    return "/" not in resource or "kubernetes.io/" in resource


def is_extended(resource: str) -> bool:
    return not is_native(resource) and not resource.startswith("requests.") and is_qualified(f"requests.{resource}")


def may_overcommit(resource: str) -> bool:
    return is_native(resource) and not is_huge_pages(resource)


@lru_cache(maxsize=256)
def is_container_resource(resource: str) -> bool:
    """Whether a container may ask for a resource of this name. Mirrors validateContainerResourceName."""
    if not is_qualified(resource):
        return False
    if "/" not in resource:
        return resource in STANDARD_RESOURCES or is_huge_pages(resource)
    return is_native(resource) or is_extended(resource)


def is_pod_level_resource(resource: str) -> bool:
    return resource in QOS_RESOURCES or is_huge_pages(resource)


def page_size(resource: str) -> int | None:
    """The size of a page in a name such as `hugepages-2Mi`, in thousandths of a byte."""
    try:
        size = parse(resource.removeprefix("hugepages-"))
    except QuantityError:
        return None
    return size if size > 0 and size % 1000 == 0 else None
