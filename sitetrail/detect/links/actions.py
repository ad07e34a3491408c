"""Tells an address or a link that changes something from one that only shows something."""

import re
from urllib.parse import unquote


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LOG_OUT = words(
    "logout logoff signout signoff userlogout endsession abmelden ausloggen abmeldung deconnexion déconnexion "
    "deconnecter déconnecter sedéconnecter sedeconnecter cerrarsesion cerrarsesión salir desconectar sair "
    "terminarsessão encerrarsessão esci disconnetti uitloggen afmelden wyloguj wylogujsię loggaut loggut logud "
    "kirjauduulos odhlásit odhlasit kijelentkezés çıkış çıkışyap cikis keluar выход выйти вийти "
    "ログアウト 退出 退出登录 注销 登出 로그아웃"
)
CHANGING = LOG_OUT | words(
    "delete del remove destroy trash untrash purge erase rollback revert undo restore undelete activate deactivate "
    "enable disable approve unapprove reject accept decline publish unpublish subscribe unsubscribe vote upvote "
    "downvote like unlike follow unfollow watch unwatch block unblock ban unban lock unlock cancel reset revoke "
    "toggle dismiss spam unspam duplicate clone flush clear empty markread markasread markallread markallasread "
    "markpatrolled impersonate uninstall addtocart addtobasket addtowishlist "
    "löschen loeschen entfernen stornieren supprimer effacer annuler eliminar borrar excluir apagar remover "
    "elimina cancella rimuovi verwijderen verwijder usuń usun radera slet slett poista smazat törlés sil hapus "
    "удалить видалити 削除 删除 刪除 삭제"
)
_READING = words(
    "view show display read list index browse search find history diff info raw print export download feed rss "
    "login profile help faq recent archive category topic thread forum page article detail details credits"
)
ABOUT_THINGS = words("doc docs documentation reference manual guide guides help kb faq blog wiki tag tags glossary")
NAMES_THE_ACTION = words("action act do op task cmd command operation")
_MAY_NAME_THE_ACTION = words("a sa mode method func function route view module page p q r type event title go")
SHOPPING = re.compile(r"(add|remove)[-_]?(to|from)?[-_]?(cart|basket|wishlist|compare)|remove_item")

_FORGERY_KEY = re.compile(
    r"[cx]srf|nonce|sesskey|sectok|form_?(hash|key)|my_post_key|logouthash|^sesc$|^p_auth$"
    r"|^(_|_xf|atl_|form_|security_?|authenticity_|__requestverification)token$"
)
_MAYBE_FORGERY_KEY = words("token auth hash key tok t")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=\\.,:-]{8,}|[\da-f]{10,}", re.ASCII)
_JOOMLA_TOKEN = re.compile(r"[\da-f]{32}")
FILE = re.compile(r"\.(?!(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm|html?|json)$)\w{1,5}$")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_LONGEST_LABEL = 40


def joined(text: str) -> str:
    """Log out, log_out and LogOut are one word."""
    return _NOT_A_LETTER.sub("", text).lower()


def has_word(among: frozenset[str], name: str) -> bool:
    """For the name of a function, such as deletePost or user.log_out."""
    parts = [part.lower() for part in _WORD.findall(name)]
    return not among.isdisjoint([*parts, *map(str.__add__, parts, parts[1:]), "".join(parts)])


def is_acting_label(text: str) -> bool:
    """Whether a link's whole text is a command. With brackets, it is a function that a manual describes."""
    return len(text := text.strip()) < _LONGEST_LABEL and "()" not in text and joined(text) in CHANGING


def is_acting_address(target: str, *, logged_in: bool) -> bool:
    """`target` is a path and query."""
    path, _, query = target.partition("?")
    if not (query or logged_in or "/form_key/" in path):
        return False
    pairs = [(key.lower(), value) for key, _, value in (unquote(pair).partition("=") for pair in query.split("&"))]
    if "/form_key/" in path or any(is_token(key, value) or SHOPPING.fullmatch(key) for key, value in pairs):
        return True
    if FILE.search(path):  # its token is the signature of a download, and its name is no command
        return False
    tokens = {key for key, value in pairs if key in _MAYBE_FORGERY_KEY and _RANDOM.fullmatch(value)}
    if "token" in tokens or (logged_in and tokens - {"key", "t"}):
        return True
    if not (logged_in or tokens):
        return False
    return path_acts(unquote(path), has_query=bool(query)) or any(_pair_acts(*pair) for pair in pairs)


def is_token(key: str, value: str) -> bool:
    return bool(_RANDOM.fullmatch(value) if _FORGERY_KEY.search(key) else value == "1" and _JOOMLA_TOKEN.fullmatch(key))


def _pair_acts(key: str, value: str) -> bool:
    if key in NAMES_THE_ACTION:
        return bool(value) and (has_word(CHANGING, value) or not has_word(_READING, value))
    if key in _MAY_NAME_THE_ACTION:
        return path_acts(value, has_query=key not in ("title", "page", "p", "q"))
    return joined(key).removesuffix("id") in CHANGING


def path_acts(path: str, *, has_query: bool) -> bool:
    segments = [segment.rpartition(":")[2].partition(".")[0] or segment for segment in path.split("/") if segment]
    names = list(map(joined, segments))
    has_object = has_query or any(map(str.isdigit, segments))
    if "special:userlogout" in path.lower():
        return True
    if not (has_object or ABOUT_THINGS.isdisjoint(names)):
        return False
    if not CHANGING.isdisjoint(names):
        return True
    # A name of two words, such as delete_post or wp-logout, is a command; a longer one is the title of an article.
    short = [segment for segment in segments[-2:] if len(_WORD.findall(segment)) <= 3 - (not has_object)]
    return any(has_word(CHANGING if has_object else LOG_OUT, segment) for segment in short)
