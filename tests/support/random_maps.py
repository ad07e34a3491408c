"""Random redirect maps, and what each should answer. It shares no code with the product, so that it can judge it."""

from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

SIGNS = [*"$%&'()+,;=:@[]{}|^\"\\!~`<> .-?#aZ1é日", "${uri}", "$1", "%1", "%{HTTP_HOST}", "{env.HOME}", "a*b", ":splat"]
SENT_AS_THEY_ARE = "/$&'()*+,;=:@[]|!"


class Row(NamedTuple):
    path: str  # decoded, as are the parameters
    parameters: dict
    is_pattern: bool
    target: str  # as the map spells it
    status: int

    def cells(self, origin):
        star = "*" if self.is_pattern else ""
        new = origin + self.target if self.target.startswith("/") else self.target
        return origin + spelled(self.path + star, self.parameters), new, self.status

    @property
    def stays(self):
        return self.target.startswith("/old")


def spelled(path, parameters, safe=SENT_AS_THEY_ARE):
    query = "&".join(f"{quote(name)}={quote(value, safe=':/@,')}" for name, value in parameters.items())
    return quote(path, safe) + (f"?{query}" if query else "")


def word(dice):
    if dice.random() < 0.5:
        return dice.choice(["a", "b", "ab", "A"])
    return "".join(dice.choices(SIGNS, k=dice.randint(1, 3))) + "x"


def random_map(dice, size):
    """Its paths share folders and parameters, so that many rows compete for a request."""
    rows, paths = {}, ["/old"]
    while len(rows) < size:
        path = dice.choice(paths)
        if dice.random() < 0.7 and len(path) < 30:
            path = f"{path}/{word(dice)}"
            paths.append(path)
        is_pattern = dice.random() < 0.25 and "*" not in path
        if is_pattern and dice.random() < 0.7:
            path += "/"
        names = [] if is_pattern else dice.sample(["id", "lang", "q", "é"], dice.choice([0, 0, 0, 1, 2, 3]))
        parameters = {name: word(dice) for name in names}
        target = dice.choice(["", "", "https://other.example"]) + spelled(f"/new{len(rows)}/{word(dice)}", {})
        target = target.replace("*", "%2A").replace(":splat", "").replace("$1", "")
        target = target.replace("/:", "/%3A")  # /:x in both addresses is refused as a placeholder
        if is_pattern and dice.random() < 0.7:
            target += "/*"
        target += dice.choice(["", "", "", "?from=old&x=%20$", "#part"])
        status = dice.choice([301, 301, 301, 302, 307, 308, 410])
        if status == 410:
            target = ""
        elif dice.random() < 0.1:
            target = spelled(path + ("*" if is_pattern else ""), parameters)
        row = Row(path, parameters, is_pattern, target, status)
        rows.setdefault((path, frozenset(parameters.items()), is_pattern), row)
    return list(rows.values())


def requests_for(dice, row):
    """Paths with their parameters: the row's own, and near misses."""
    path = row.path + (f"{word(dice)}/" if row.is_pattern else "")
    shuffled = dict(dice.sample([*row.parameters.items(), ("gclid", "1")], len(row.parameters) + 1))
    yield path, row.parameters
    yield path, shuffled
    yield row.path + "y", row.parameters
    yield row.path.swapcase(), {name: value + "y" for name, value in row.parameters.items()}
    yield row.path, dict(list(row.parameters.items())[1:])


def answer_of(rows, path, parameters):
    """The status and the decoded target, or None if the map leaves the request alone."""
    exact = [row for row in rows if row.path == path and not row.is_pattern]
    exact = [row for row in exact if row.parameters.items() <= parameters.items()]
    patterns = [row for row in rows if row.is_pattern and path.startswith(row.path)]
    row = max(exact, key=lambda row: len(row.parameters), default=None)
    row = row or max(patterns, key=lambda row: len(row.path), default=None)
    if row is None or row.stays:
        return None
    target = row.target.replace("*", quote(path.removeprefix(row.path)))
    if target and parameters and not row.parameters and "?" not in target and "#" not in target:
        target += spelled("", parameters)
    return row.status, decoded(target)


def decoded(url):
    """Its parts apart, so that an escaped separator does not pass for a real one."""
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    return [unquote(part) for part in path.split("/")], [unquote_plus(pair) for pair in query.split("&")], fragment
