"""The guard on a stranger's addresses, such as those in a package's metadata or a clone's lock file."""

import socket
from collections.abc import Callable, Iterable
from ipaddress import IPv6Address, IPv6Network, ip_address

import httpx2

from redisnav.errors import InvalidInput, Unavailable

AddressGuard = Callable[[str], None]
"""Raises InvalidInput for an address that may not be followed, and Unavailable if it cannot tell now."""

_NAT64 = IPv6Network("64:ff9b::/96")


def _resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, 443, type=socket.SOCK_STREAM)]


def require_public(address: str, resolve: Callable[[str], Iterable[str]] = _resolve) -> None:
    """A name that leads elsewhere a moment later gains nothing: the private server has no certificate for it."""
    host = host_of(address)
    try:
        numbers = list(resolve(host))
    except (OSError, UnicodeError):
        raise Unavailable(f"{host} cannot be found") from None
    if not numbers or not all(map(_is_public, numbers)):
        raise InvalidInput(f"{host} is not a public address")


def host_of(address: str) -> str:
    """The host of a plain `https` address. Any other address is refused."""
    try:
        url = httpx2.URL(address)
        host = url.raw_host.decode()
    except (httpx2.InvalidURL, ValueError):
        raise InvalidInput("its address is not valid") from None
    if url.scheme != "https" or not host or url.userinfo or url.port or "\\" in address or "%" in host:
        raise InvalidInput("its address is not a plain https one")
    return host


def _is_public(number: str) -> bool:
    address = ip_address(number)
    if isinstance(address, IPv6Address):
        translated = ip_address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (
        address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    )
