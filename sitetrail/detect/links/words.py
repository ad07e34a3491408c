"""The words that the rules for actions know. A word alone decides nothing: it has to stand where a command would."""

import re
from itertools import pairwise

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_NOT_A_LETTER = re.compile(r"[\W\d_]+")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


LOG_OUT = word_set(
    "logout logoff signout signoff userlogout endsession abmelden ausloggen abmeldung deconnexion déconnexion "
    "deconnecter déconnecter sedéconnecter sedeconnecter cerrarsesion cerrarsesión salir desconectar sair "
    "terminarsessão encerrarsessão esci disconnetti uitloggen afmelden wyloguj wylogujsię loggaut loggut logud "
    "kirjauduulos odhlásit odhlasit kijelentkezés çıkış çıkışyap cikis keluar выход выйти вийти "
    "ログアウト 退出 退出登录 注销 登出 로그아웃"
)

# Verbs that are hardly ever the name of a page, outside a manual.
COMMANDS = word_set(
    "delete del rm remove destroy purge erase wipe truncate discard untrash undelete unarchive rollback revert undo "
    "restore reset clear flush activate deactivate reactivate enable disable toggle approve unapprove reject accept "
    "decline deny publish unpublish unsubscribe upvote downvote unvote unlike unfollow unwatch unstar unpin unflag "
    "unblock unban unlock unhide unmute unassign unspam cancel revoke dismiss duplicate impersonate uninstall "
    "restart reboot shutdown poweroff terminate kill abort suspend unsuspend retry requeue rerun resend reopen "
    "rebuild reindex regenerate redeploy "
    "markread markasread markunread markallread markallasread readall markdone markasdone markcomplete markpaid "
    "markpatrolled addtocart addtobasket addtowishlist "
    "löschen loeschen entfernen stornieren supprimer effacer annuler eliminar borrar excluir apagar remover "
    "elimina cancella rimuovi verwijderen verwijder usuń usun radera slet slett poista smazat törlés sil hapus "
    "удалить видалити 削除 删除 刪除 삭제"
)

# Verbs that are nouns too, or name a page as often as they do a command: /mail/7/archive, but /blog/archive.
_PLAIN_VERBS = word_set(
    "archive trash spam empty drop complete done finish close resolve start stop pause run execute trigger deploy "
    "sync reload rotate install upgrade send submit confirm verify mark flag pin hide mute block ban kick lock "
    "promote demote assign claim release merge move clone copy add set save update increment decrement vote "
    "pay refund ship renew expire retire snooze skip acknowledge ack ignore invite switch"
)
AMBIGUOUS_VERBS = frozenset(prefix + verb for prefix in ("", "re", "un") for verb in _PLAIN_VERBS)  # resubmit, unclaim

# These act on the visitor's own account. Without a login there is none, and /videos/7/watch is a page.
ACCOUNT_VERBS = word_set("watch follow like star favorite favourite bookmark subscribe join leave enroll")

READING = word_set(
    "view show display read get list index browse search find history diff info raw print export download feed rss "
    "atom login profile help faq recent category topic thread forum page article detail details credits about home "
    "main contact overview summary preview gallery calendar dashboard item product post tag user more next previous "
    "prev older newer see open"
)

# These lead to a form. With a login, opening one may already lock a page or start a draft.
FORMS = word_set("edit new create reply register signup")

# Under these folders and hosts, a verb is what a page is about.
MANUALS = word_set(
    "doc docs documentation reference ref manual man guide guides tutorial tutorials learn help kb faq blog wiki "
    "tag tags glossary dictionary cli commands functions methods developer developers readthedocs latest stable"
)

COMMAND_KEYS = word_set("action act do op task cmd command operation")
# Their values are a path within the program, as in index.php?r=post/delete.
ROUTE_KEYS = word_set("a sa mode method func function route view module page p q r type event title go")
# These choose how a page is shown. They name nothing to act on.
DISPLAY_KEYS = word_set(
    "page p paged pg start offset skip limit perpage sort order orderby dir lang language locale hl v version view "
    "tab tabs format highlight q s query search ref from source year month day t reset clear"
)

CART_COMMAND = re.compile(r"(add|remove)[-_]?(to|from)?[-_]?(cart|basket|wishlist|compare)|remove_item")


def words_of(name: str) -> list[str]:
    """deletePost, delete_post and "Delete post" all give delete and post."""
    return [word.lower() for word in _WORD.findall(name)]


def joined(text: str) -> str:
    """Log out, log_out and LogOut are one word."""
    return (text if text.isalpha() else _NOT_A_LETTER.sub("", text)).lower()


def has_word(among: frozenset[str], name: str) -> bool:
    """Whether the name of a function has one of these words, also if that is written as two, as in user.log_out."""
    words = words_of(name)
    pairs = [first + second for first, second in pairwise(words)]
    return not among.isdisjoint([*words, *pairs, "".join(words)])


def is_plural(word: str) -> bool:
    """A plural names a list of things, and is no verb."""
    return word.endswith("s") and not word.endswith("ss")
