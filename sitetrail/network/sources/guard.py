"""Keeps a site's links from leading the crawler into the network that it runs in."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from sitetrail.domain import host_and_port
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.outcomes import Fault, Status
from sitetrail.model.settings import Settings

IpAddress = IPv4Address | IPv6Address
_SECONDS_FOR_A_NAME = 1  # behind a proxy, where a lookup may never be answered
_NAT64 = IPv6Network("64:ff9b::/96")


def system_resolver(host: str) -> list[str]:
    if host.endswith(".localhost"):  # loopback by RFC 6761, though not every system knows that
        return ["127.0.0.1", "::1"]
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _unwrapped(text: str) -> IpAddress:
    """An IPv6 address may be a way of writing an IPv4 one."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        return address.ipv4_mapped or address.sixtofour or translated or address
    return address


def _is_public(address: IpAddress) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


class Guard:
    def __init__(self, settings: Settings, resolver: Callable[[str], list[str]] = system_resolver) -> None:
        self._settings, self._resolver = settings, resolver
        self._seed_host = host_and_port(settings.from_ if settings.source.is_other_server else settings.seed)[0]
        self._lookups: dict[str, threading.Event] = {}
        self._refused: dict[str, str] = {}

    @cached_property
    def _seed_addresses(self) -> list[IpAddress]:
        """Looked up once, so that a public name cannot turn private during the crawl."""
        try:
            return [_unwrapped(address) for address in self._resolver(self._seed_host)]
        except (OSError, UnicodeError):
            return []

    def check_seed(self) -> None:
        if self._settings.public_only and not all(map(_is_public, self._seed_addresses)):
            raise CannotGoOn(f"{self._seed_host} is not a public address, and --public-only refuses it")

    def addresses(self, host: str) -> list[str]:
        """The addresses of a host that may be connected to. Connect to these, not to the name."""
        self._seed_addresses  # noqa: B018 - the seed's first answer must be the one that is trusted
        found = list(dict.fromkeys(self._resolver(host)))
        allowed = [address for address in found if self._allows(host, _unwrapped(address))]
        if allowed:
            return allowed
        if _unwrapped(found[0]).is_link_local:
            raise Fault(Status.BLOCKED, f"{found[0]} is a link-local address")
        raise Fault(Status.BLOCKED, f"{found[0]} is a private address; --allow-private lets the crawl reach it")

    def check_name(self, host: str) -> None:
        """For a request through a proxy, which may pick any of the name's addresses."""
        lookup = self._lookups.setdefault(host, started := threading.Event())
        if lookup is started:
            threading.Thread(target=self._judge_name, args=[host], daemon=True).start()
        lookup.wait(_SECONDS_FOR_A_NAME)
        lookup.set()
        if host in self._refused:
            raise Fault(Status.BLOCKED, f"{self._refused[host]} is not a public address")

    def _judge_name(self, host: str) -> None:
        with suppress(OSError, UnicodeError):  # behind some proxies no name resolves
            for address in self._resolver(host):
                if not self._allows(host, _unwrapped(address)):
                    self._refused.setdefault(host, address)
        self._lookups[host].set()

    def _allows(self, host: str, address: IpAddress) -> bool:
        if _is_public(address):
            return True
        if self._settings.public_only:
            return False
        seed = self._seed_addresses
        if host == self._seed_host and address in seed:
            return True
        seed_is_private = bool(seed) and not any(map(_is_public, seed))
        return not address.is_link_local and (seed_is_private or self._settings.allow_private)
