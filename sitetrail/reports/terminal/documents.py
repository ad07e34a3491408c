"""What a crawl's summary says about documents: how many were left unread, and which could not be read."""

from sitetrail.content.documents.kinds import document_type
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import UNREADABLE_DOCUMENT, Reason, State
from sitetrail.model.words import count
from sitetrail.storage.crawl import Crawl

_MOST_NAMED = 10


def notes_on_documents(crawl: Crawl) -> list[str]:
    unread, unreadable = 0, []
    for entry in crawl.entries():
        if entry.reason in UNREADABLE_DOCUMENT or (entry.reason is Reason.TOO_LARGE and _is_document(entry)):
            unreadable.append(f"{entry.url} was not read: {entry.cause}")
        elif _was_passed_over(entry) and _is_document(entry):
            unread += 1
    notes = unreadable[:_MOST_NAMED]
    if len(unreadable) > _MOST_NAMED:
        notes.append(f"{count(len(unreadable), 'document')} in all could not be read: skipped.txt names each")
    if unread:
        notes.append(f"{count(unread, 'PDF, Markdown or text file')} left unread: try --refresh --documents")
    return notes


def _was_passed_over(entry: Entry) -> bool:
    return entry.state is State.CRAWLED and entry.status == "200" and not (entry.record_id or entry.same_as)


def _is_document(entry: Entry) -> bool:
    return bool(document_type(entry.media_type, entry.url))
