"""Tells a site that was typed without its scheme from other text."""

from sitetrail.domain import host_and_port, ip_address_of, public_suffixes, web_url

_PRIVATE_SUFFIXES = {"localhost", "local", "internal", "lan", "home", "corp", "test", "example", "invalid"}


def looks_like_host(text: str) -> bool:
    """Whether text without a scheme is plainly a site, and not a mistyped folder or command."""
    url = web_url("https://" + text)
    if not url or text.startswith((".", "/", "\\")):
        return False
    host, port = host_and_port(url)
    if ip_address_of(host):
        return ":" in host or host in text  # URL parsers read a lone "2024" as an address too
    ending = host.rpartition(".")[2]
    if port or host == "localhost":
        return True
    return "." in host and (ending in _PRIVATE_SUFFIXES or bool(public_suffixes().publicsuffix(host)))
