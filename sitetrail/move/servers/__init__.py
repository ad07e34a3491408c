"""A redirect map as the configuration of a server. Each server is one module, with a function `write`."""

from collections.abc import Callable

from sitetrail.move.servers import apache, caddy, cloudflare, netlify, nginx
from sitetrail.move.servers.rules import Configuration, RuleSet

SERVERS: dict[str, Callable[[RuleSet], Configuration]] = {
    "nginx": nginx.write,
    "nginx-map": nginx.write_map,
    "apache": apache.write,
    "caddy": caddy.write,
    "netlify": netlify.write,
    "cloudflare": cloudflare.write,
}
