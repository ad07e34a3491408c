"""Sites that go on and on, each as a function from a request's target to HTML."""

import datetime
import re
from urllib.parse import unquote

from support.site import article, links, prose


def word(number):
    return prose(number)[3:9] + prose(number)[10:13]


def chain(address, page, length):
    """Pages that are reached only by their Next links."""

    def page_at(target):
        if target[1:-1] in TEAMS:
            return "A team"
        number = int(re.findall(r"\d+", "0" + unquote(target))[-1])
        return page(number) + f'<a href="{address.format(number + 1)}">Next</a>' * (number < length)

    return page_at


SAME = "<p>Use the arrows to leaf through the collection, or go back to the entrance hall."
TEAMS = [word(f"team {number}") for number in range(12)]
CONCERTS = {"2031-03-30": "/concert/brass", "2031-05-02": "/concert/choir"}


def agenda(target):
    if not target.startswith("/agenda/"):
        return article(target, "/agenda/2031/04/10")
    day = datetime.date(*map(int, target.split("/")[2:]))
    near = (f"/agenda/{day + datetime.timedelta(step):%Y/%m/%d}" for step in (-1, 1))
    return f"<title>{day:%A, %d %B %Y}</title>" + links(*near, *filter(None, [CONCERTS.get(str(day))]))
