"""The address guard, with a fake resolver. Nothing here connects to anything."""

import pytest

from sitetrail.domain import Policy
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.outcomes import Fault, Source
from sitetrail.model.settings import Settings
from sitetrail.network import client
from sitetrail.network.sources import connections
from sitetrail.network.sources.guard import Guard
from sitetrail.network.sources.http import Http

PUBLIC, LINK_LOCAL = "93.184.216.34", "169.254.0.7"
PRIVATE = ["10.0.0.1", "127.0.0.1", "0.0.0.0", "100.64.0.1", "::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]


def guard(seed, other, **settings):
    return Guard(Settings(seed="https://seed.test/", **settings), {"seed.test": [seed], "other.test": other}.get)


@pytest.mark.parametrize("address", PRIVATE)
def test_a_public_site_cannot_lead_to_a_private_address(address):
    with pytest.raises(Fault, match="BLOCKED"):
        guard(PUBLIC, [address]).addresses("other.test")
    assert guard(PUBLIC, [address], allow_private=True).addresses("other.test") == [address]
    assert guard("192.168.0.2", [address]).addresses("other.test") == [address]


@pytest.mark.parametrize("address", [LINK_LOCAL, "fe80::1", f"::ffff:{LINK_LOCAL}"])
def test_link_local_is_reached_only_as_the_seed(address):
    with pytest.raises(Fault, match="link-local"):
        guard("192.168.0.2", [address], allow_private=True).addresses("other.test")
    assert guard(address, []).addresses("seed.test") == [address]


def test_of_mixed_addresses_only_the_public_are_used_and_none_through_a_proxy():
    mixed = guard(PUBLIC, ["10.0.0.1", PUBLIC])
    assert mixed.addresses("other.test") == [PUBLIC]
    with pytest.raises(Fault, match="BLOCKED"):
        mixed.check_name("other.test")


def test_a_public_seed_cannot_turn_private():
    answers = iter([[PUBLIC], ["127.0.0.1"]])
    with pytest.raises(Fault, match="BLOCKED"):
        Guard(Settings(seed="https://seed.test/"), lambda _: next(answers)).addresses("seed.test")


def test_public_only_refuses_a_private_seed():
    with pytest.raises(CannotGoOn, match="--public-only"):
        guard("127.0.0.1", [], public_only=True).check_seed()


def test_the_client_connects_only_to_what_the_guard_has_judged(monkeypatch):
    dialled = []

    def refuse(address, *_, **__):
        dialled.append(address)
        raise ConnectionRefusedError

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(connections, "create_connection", refuse)
    settings = Settings(seed="https://seed.test/", retries=0, delay=0, ignore_robots=True)
    http = Http(settings, guard(PUBLIC, ["10.0.0.1"]))
    fetching = client.Client(settings, Policy(settings), lambda _: http)
    statuses = [
        fetching.follow(f"http://{host}.test/", client.Fetch(Source.CHECK)).last.status for host in ("other", "seed")
    ]
    assert statuses == ["BLOCKED", "CONNECTION_ERROR"]
    assert dialled == [(PUBLIC, 80)]
