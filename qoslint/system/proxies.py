"""Chooses a proxy from the environment as kubectl does. Mirrors golang.org/x/net/http/httpproxy."""

import os
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    address = _parse_address(host)
    return host == "localhost" or bool(address and address.is_loopback)


def proxy_from_environment(url: str) -> str | None:
    """Returns HTTPS_PROXY or HTTP_PROXY, unless the URL's host is on loopback or in NO_PROXY."""
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or _DEFAULT_PORTS.get(parts.scheme)
    if is_loopback(host):
        return None
    if any(_is_exempt(entry.strip(), host, port) for entry in _variable("NO_PROXY").lower().split(",")):
        return None
    proxy = _variable(f"{parts.scheme.upper()}_PROXY")
    if not proxy:
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _is_exempt(entry: str, host: str, port: int | None) -> bool:
    """Tells whether one entry of NO_PROXY matches: `*`, a network, or an address or domain with an optional port."""
    if entry == "*":
        return True
    address = _parse_address(host)
    with suppress(ValueError):
        network = ip_network(entry, strict=False)
        return address is not None and address in network
    name, colon, entry_port = entry.rpartition(":")
    if not colon:
        name, entry_port = entry, ""
    if not name or entry_port not in ("", str(port)):
        return False
    if address:
        return address == _parse_address(name.strip("[]"))
    if name.startswith((".", "*.")):  # only the subdomains
        return host.endswith(name.removeprefix("*"))
    return host == name or host.endswith(f".{name}")


def _parse_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
