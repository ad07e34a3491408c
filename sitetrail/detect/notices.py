"""Knows a page that may be showing a notice in place of content. It is a suspicion, for the caller to test."""

import re

from sitetrail.model.pages import Notice

_SHORT = 1500  # characters of text
_CLOSED = re.compile(
    r"(under|for|scheduled|undergoing) maintenance|maintenance (mode|in progress)|^(site )?maintenance$|back soon"
    r"|be (right )?back|(temporarily|currently) (unavailable|offline|down)|service unavailable|wartungs(arbeiten|modus)"
    r"|en maintenance|en mantenimiento|in manutenzione|em manutenção|メンテナンス中|维护中"
)
CHALLENGE = re.compile(
    r"just a moment|checking (your|the) (browser|connection)|attention required|security check|are you a (ro)?bot"
    r"|(verify|confirm|prove) (that )?you('re| are) (a )?human|not a (ro)?bot|robot check|human verification"
    r"|pardon our interruption|ddos-guard|unusual traffic|enable javascript and cookies|enter the characters you see"
    r"|incapsula|captcha-delivery|px-captcha|challenge-platform/h/"
)
_MISSING = re.compile(
    r"\b404\b|not (be )?found|(can.?t|cannot|couldn.?t|could not) (be found|find)|(does ?n.t|no longer) exists?"
    r"|nothing (was )?(found|here)|no such page|page (is )?(missing|unavailable|gone)|nicht gefunden|existiert nicht"
    r"|introuvable|non trouvée?|n.existe pas|no (se ha )?encontrad[ao]|no existe|non trovat[ao]|não encontrad[ao]"
    r"|niet gevonden|nie znaleziono|hittades inte|не найден|bulunamadı|見つかりません|找不到|未找到|不存在|찾을 수 없"
)


def notice_of(title: str, h1: str, text: str, *, asks_password: bool) -> Notice | None:
    said = {title.lower()[:200], h1.lower()[:200], text.lower() if len(text) < _SHORT // 5 else ""}
    if any(map(_MISSING.search, said)):
        return Notice.MISSING
    if len(text) < _SHORT and (any(map(_CLOSED.search, said)) or any(map(CHALLENGE.search, said))):
        return Notice.CLOSED
    return Notice.LOGIN if asks_password else None
