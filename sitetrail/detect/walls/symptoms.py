"""What an answer has in common with the other answers that met the same wall, if it met one."""

import re
from enum import Enum, auto
from typing import NamedTuple

from sitetrail.detect.walls.logins import has_moved, is_sent_to_login
from sitetrail.domain import without_query
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import State, Status, Trouble
from sitetrail.model.pages import Notice, Outline, Visit

CLOSED = "shows a maintenance page or a bot challenge"
_MESSAGE_TYPES = re.compile(r"text/plain|application/(problem\+)?json")
_FILE_NAME = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$)\w+$")


class Sign(Enum):
    PAGE = auto()  # any page, since a wall in unknown words looks like one
    CLOSED = auto()
    LOGIN = auto()
    GONE = auto()  # a 404 or a redirect, which a section that was deleted or moved gives too
    OTHER = auto()


class Symptom(NamedTuple):
    sign: Sign
    description: str  # ends the sentence "The site ..."
    marks: frozenset[str]  # two answers are alike if they share one: their text, where they led, or their status
    suspicious_at: int  # answers that are alike

    def is_like(self, other: "Symptom") -> bool:
        return not self.marks.isdisjoint(other.marks)


def text_mark(outline: Outline) -> str:
    return f"text {outline.digest if outline.message is None else outline.message}"


def is_text_mark(mark: str) -> bool:
    return mark.startswith("text ")


def symptom_of(visit: Visit, *, logged_in: bool) -> Symptom | None:
    """None for what can be neither a wall nor a sign that there is none, such as an image."""
    last, outline = visit.answers[-1], visit.page.outline if visit.page else None
    marks = frozenset([text_mark(outline)] if outline else [])
    redirect = f"redirects to {without_query(last.url)}" if len(visit.answers) > 1 and has_moved(visit) else None
    if redirect:
        marks |= {redirect}

    if last.trouble is Trouble.CHALLENGE:
        return Symptom(Sign.CLOSED, CLOSED, marks | {"challenge"}, 1)
    if outline and outline.notice is Notice.CLOSED:
        return Symptom(Sign.CLOSED, CLOSED, marks, 1)
    asks_password = outline is not None and outline.notice is Notice.LOGIN
    if (logged_in and asks_password) or last.status == "401" or is_sent_to_login(visit):
        return Symptom(Sign.LOGIN, "asks for a login", marks | {"login"}, 1 if logged_in else 3)
    if last.outcome is State.FAILED:  # that is an outage, or a fault of one page
        return None
    if redirect:
        return Symptom(Sign.GONE, redirect, marks, 5)
    if outline:
        shown = f'shows "{outline.title[:100]}"' if outline.title else "shows a page with no title"
        return Symptom(Sign.PAGE, shown, marks, 5)
    return _symptom_of_no_page(last, logged_in=logged_in)


def _symptom_of_no_page(answer: Answer, *, logged_in: bool) -> Symptom | None:
    is_message = answer.status == "204" or _MESSAGE_TYPES.fullmatch(answer.media_type)
    if answer.status in ("404", "410"):
        sign, description, suspicious_at = Sign.GONE, f"answers {answer.status}", 10
    elif answer.status.startswith("4"):
        sign, description, suspicious_at = Sign.OTHER, f"answers {answer.status}", 1 if logged_in else 3
    elif answer.status == Status.TOO_MANY_REDIRECTS:
        sign, description, suspicious_at = Sign.OTHER, "redirects in a loop", 5
    elif is_message and not _FILE_NAME.search(without_query(answer.url)):
        sign, description, suspicious_at = Sign.OTHER, f"answers with {answer.media_type or 'nothing'}", 10
    else:
        return None
    return Symptom(sign, description, frozenset([description]), suspicious_at)
