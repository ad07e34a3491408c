"""Words by which a page may be showing a notice in place of content. They raise a suspicion, for others to test."""

import re
from itertools import islice
from zlib import crc32

from sitetrail.domain import target, without_query
from sitetrail.model.pages import Notice, Outline

ONE_SENTENCE = 300  # characters
SHORT_PAGE = 600
_PAGE_WITH_A_MENU = 3000
_LONGEST_WALL = 10_000

# "(?! \w)" wants the phrase to end there, which it does not in "Just a Moment Photography".
_CLOSED = re.compile(
    r"(under|scheduled|undergoing|performing|(down|closed|offline|unavailable) for( \w+)?) maintenance"
    r"|maintenance (mode|in progress)|(^|[-–—|:] )(site )?maintenance($| [-–—|])"
    r"|(be right back|back (soon|shortly))(?! \w)"
    r"|(ll|will) be back|(temporarily|currently) (unavailable|offline|down)|service unavailable"
    r"|wartungs(arbeiten|modus)|en maintenance|en mantenimiento|in manutenzione|em manutenção|メンテナンス中|维护中"
)
_STEMS_OF_CLOSED = ("maintenance", "be back", "be right back", "wartungs", "mantenimiento", "manuten")
CHALLENGE = re.compile(
    r"just a moment(?! \w)|checking (your|the) (browser|connection)|attention required(?! \w)"
    r"|security check(?! ?\w)|are you a (ro)?bot"
    r"|(verify|confirm|prove) (that )?you('re| are) (a )?human|not a (ro)?bot|robot check|human verification"
    r"|pardon our interruption|ddos-guard|unusual traffic|enable javascript and cookies|enter the characters you see"
    r"|incapsula|captcha-delivery|px-captcha|challenge-platform/h/"
)
# Each phrase starts with a plain letter, which makes the search three times as fast.
_MISSING = re.compile(
    r"404\b(?<!\w404)|not (be )?found|c(an.?t|annot|ouldn.?t|ould not) (be found|find)|does ?n.t exist|no longer exist"
    r"|nothing (was )?(found|here)|no such page|page (is )?(missing|unavailable|gone)|nicht gefunden|existiert nicht"
    r"|introuvable|non trouvée?|n.existe pas|no (se ha )?encontrad[ao]|no existe|non trovat[ao]|não encontrad[ao]"
    r"|niet gevonden|nie znaleziono|hittades inte|не найден|bulunamadı|見つかりません|找不到|未找到|不存在|찾을 수 없"
)
_PLEASE_LOG_IN = re.compile(
    r"(please|must|need to) (be )?(log|sign)(ged|ed)?[ -]?in|(log|sign)[ -]?in to (continue|view|see|read)"
    r"|login required|session (has )?(expired|timed out)"
)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_SMALL_NUMBER = re.compile(rb"0(?<![0:.-]0)0{0,2}(?![\w:]|[.-]\w)")
_NUMBERS_KEPT, _LONGEST_WORD = 20, 40
_FROM_A_ZERO = re.compile(rb"0[\w-]*")


def notice_of(outline: Outline, text: str, *, asks_password: bool, asks_user_name: bool) -> Notice | None:
    if says_missing(outline, text):
        return Notice.MISSING
    if len(text) < _PAGE_WITH_A_MENU and _says_closed(_headlines(outline, text), text.lower()):
        return Notice.CLOSED
    if asks_password:
        return Notice.LOGIN
    if len(text) < SHORT_PAGE and (asks_user_name or _PLEASE_LOG_IN.search(text.lower())):
        return Notice.MAYBE_LOGIN
    return None


def says_missing(outline: Outline, text: str) -> bool:
    return any(map(_MISSING.search, _headlines(outline, text)))


def _headlines(outline: Outline, text: str) -> set[str]:
    """Its title and heading, and its text if that is a single sentence."""
    said = {outline.title[:200].lower(), outline.h1[:200].lower()}
    if len(text) < ONE_SENTENCE:
        said.add(text.lower())
    return said


def is_titled_closed(outline: Outline) -> bool:
    """Unlike a page that only mentions maintenance in its text."""
    return _says_closed(_headlines(outline, ""), "")


def _says_closed(headings: set[str], text: str) -> bool:
    if any(map(_CLOSED.search, headings)) or any(map(CHALLENGE.search, headings)):
        return True
    # Under the site's usual title and menu. Looking for the stems first is many times as fast.
    return any(stem in text for stem in _STEMS_OF_CLOSED) and _CLOSED.search(text) is not None


def message_of(outline: Outline, text: str) -> int | None:
    """A checksum of a short page's text, which is the same wherever a site shows the same notice.

    So it leaves out the page's address and heading, and references, times and other words with a digit. Small
    numbers stay, since they are all that tells some pages apart.
    """
    if len(text) > _LONGEST_WALL:
        return None
    path = without_query(target(outline.url))
    if path != "/" and path in text and not any(path in link_text for link_text in outline.texts()):
        text = text.replace(path, "")
    if outline.h1:
        before, _, after = text.rpartition(outline.h1)
        text = before + after
    data = text.encode()
    zeroed = data.translate(_DIGITS_AS_ZERO)  # a search for one byte is ten times as fast as one for any digit
    if b"0" not in zeroed:
        return crc32(data)
    numbers = []
    for found in islice(_SMALL_NUMBER.finditer(zeroed), _NUMBERS_KEPT):
        start_of_word = zeroed[max(found.start() - _LONGEST_WORD, 0) : found.start() + 1].split()[-1][:-1]
        if b"0" not in start_of_word:  # so it is a number, as in "room 7" or "room7", and not the end of a reference
            numbers.append(data[found.start() : found.end()])
    without_ends = _FROM_A_ZERO.sub(b"0", zeroed)
    without_words = _FROM_A_ZERO.sub(b"", without_ends[::-1])  # read backwards, the rest of each word is its end
    return crc32(b" ".join([without_words, *numbers]))
