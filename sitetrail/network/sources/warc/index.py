"""Finds, for each request, the record of an archive that answers it.

One pass over the files notes every response, revisit and resource record, and every request other than a plain GET.
Records refer to each other forwards and across files, so the rest waits until all have been seen:

1. Each answer gets the key of its request, so that the answer to a HEAD or a POST never stands for the page.
2. Each revisit record, which has no body, finds the record that has it.
3. Of the answers under one key, the best is kept: see `Capture.rank`.
"""

import logging
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sitetrail.domain import identity, web_url
from sitetrail.model.errors import UsageError
from sitetrail.network.sources.warc.files import WarcFile
from sitetrail.network.sources.warc.records import (
    DAMAGE,
    PARTIAL_STATUSES,
    REQUEST_DIGEST,
    is_good,
    key_of,
    read_fields,
    read_head,
    records_in,
    request_digest,
)

log = logging.getLogger("sitetrail")

_LONGEST_REQUEST = 1 << 20
_DATE_TO_THE_SECOND = len("2026-03-01T10:00:00")


@dataclass(slots=True)
class Capture:
    """A record that holds an answer, and where it lies."""

    file: WarcFile
    offset: int
    size: int
    url: str
    date: str  # as ISO 8601 without its Z, so that dates with and without a fraction sort rightly
    status: int  # 0 for a revisit record that has no HTTP head
    is_resource: bool
    is_whole: bool
    request_digest: str
    original: "Capture | None" = None  # of a revisit record, the record that has its body

    @property
    def rank(self) -> tuple[bool, bool, bool, str]:
        """The latest is best, unless it is a passing fault, a mere resource, or only the start of a body."""
        body = self.original or self
        status = self.status or body.status
        return is_good(status), not self.is_resource, body.is_whole or status >= 300, self.date


@dataclass(slots=True)
class _Revisit:
    capture: Capture
    record_id: str
    # The three ways in which it can name its original.
    original_id: str
    payload_digest: str
    original_url: str
    original_date: str


@dataclass(slots=True)
class _Neighbour:
    """A request or an answer, among the records of one URL that follow each other."""

    url: str
    ids: list[str]  # its own, and those that it names
    digest: str = ""  # of a request
    answer: Capture | None = None


def index(files: list[WarcFile]) -> dict[str, Capture]:
    """The best answer under each key. A file that is damaged or cut short gives the records before that place."""
    indexer = _Indexer()
    for file in files:
        indexer.read(file)
    return indexer.best_answers()


class _Indexer:
    def __init__(self) -> None:
        self._captures: list[tuple[Capture, list[str]]] = []  # each with its record's id and those that it names
        self._revisits: list[_Revisit] = []
        self._by_id: dict[str, Capture] = {}
        self._by_payload: dict[str, Capture] = {}
        self._request_digests: dict[str, str] = {}  # by the ids that a request has or names; none for a GET
        self._neighbours: list[_Neighbour] = []  # the last records, which all have one URL

    def read(self, file: WarcFile) -> None:
        whole_records = 0
        with file.open() as stream:
            records = records_in(stream)
            try:
                for record in records:
                    self._take(record, records, file)
                    if record.raw_stream.limit:
                        raise EOFError
                    whole_records += 1
            except DAMAGE as error:
                if "non-chunked" in str(error):
                    advice = "mend it with `warcio recompress`"
                    raise UsageError(f"{file.name} was compressed as a whole: {advice}") from None
                if not whole_records:
                    raise UsageError(f"{file.name} is not a WARC file") from None
                log.warning(f"{file.name} is damaged or cut short, and only its first {whole_records:,} records count")
        self._pair_neighbours()

    def _take(self, record: Any, records: Any, file: WarcFile) -> None:
        url = web_url(record.rec_headers["WARC-Target-URI"] or "")
        if url and record.rec_type == "request":
            self._take_request(record, identity(url))
        elif url and record.rec_type in ("response", "revisit", "resource"):
            self._take_answer(record, identity(url), records, file)
        records.read_to_end()

    def _take_request(self, record: Any, url: str) -> None:
        stream = record.raw_stream
        method = stream.readline(_LONGEST_REQUEST).partition(b" ")[0].decode("latin-1").upper() or "GET"
        digest = ""
        if method != "GET":
            read_fields(stream)
            digest = request_digest(method, stream.read(_LONGEST_REQUEST))
            self._request_digests.update(dict.fromkeys(_ids_of(record), digest))
        self._add_neighbour(_Neighbour(url, _ids_of(record), digest=digest))

    def _take_answer(self, record: Any, url: str, records: Any, file: WarcFile) -> None:
        headers = record.rec_headers
        head = read_head(record)
        is_revisit = record.rec_type == "revisit"
        has_body = bool(record.raw_stream.limit)
        capture = Capture(
            file,
            records.get_record_offset(),
            records.get_record_length(),
            url,
            _date(headers["WARC-Date"]),
            status=head.status if head else 0,
            is_resource=record.rec_type == "resource",
            is_whole=not (headers["WARC-Truncated"] or headers["WARC-Segment-Number"]),
            request_digest=headers[REQUEST_DIGEST] or "",
        )
        self._add_neighbour(_Neighbour(url, _ids_of(record), answer=capture))
        if record.raw_stream.limit:  # the file ends inside it
            return
        if is_revisit:
            self._take_revisit(capture, headers)
        elif head and head.status not in PARTIAL_STATUSES:
            if head.status == 200 and head.announced_length and not has_body:  # its request may not have been kept
                capture.request_digest = capture.request_digest or "HEAD"
            elif capture.is_whole:
                self._by_payload[headers["WARC-Payload-Digest"]] = capture
            self._by_id[headers["WARC-Record-ID"]] = capture
        else:
            return
        self._captures.append((capture, _ids_of(record)))

    def _add_neighbour(self, neighbour: _Neighbour) -> None:
        if self._neighbours and self._neighbours[0].url != neighbour.url:
            self._pair_neighbours()
        self._neighbours.append(neighbour)

    def _pair_neighbours(self) -> None:
        """Some tools link no request to its answer by an id, and only write the two next to each other.

        The request comes first, unless the records of a URL begin with an answer and end with a request.
        """
        neighbours, self._neighbours = self._neighbours, []
        if not any(each.digest for each in neighbours):
            return
        mentions = Counter(record_id for each in neighbours for record_id in each.ids)
        unlinked = []
        for each in neighbours:
            names_another = len(each.ids) > 1
            is_named = any(mentions[record_id] > 1 for record_id in each.ids)
            if not names_another and not is_named:
                unlinked.append(each)
        if unlinked and unlinked[0].answer and not unlinked[-1].answer:
            unlinked.reverse()
        for request, following in pairwise(unlinked):
            if request.digest and following.answer:
                following.answer.request_digest = following.answer.request_digest or request.digest

    def _take_revisit(self, capture: Capture, headers: Any) -> None:
        payload_digest = headers["WARC-Payload-Digest"] or ""
        if capture.status == 304:  # the original's head holds still, and the digest may be that of no body at all
            capture.status, payload_digest = 0, ""
        named_url = (headers["WARC-Refers-To-Target-URI"] or "").strip("<>")  # WARC 1.0 has a URI in angle brackets
        original_url = identity(web_url(named_url) or "")
        self._revisits.append(
            _Revisit(
                capture,
                headers["WARC-Record-ID"] or "",
                headers["WARC-Refers-To"] or "",
                payload_digest,
                original_url or ("" if payload_digest else capture.url),
                _date(headers["WARC-Refers-To-Date"]),
            )
        )

    def best_answers(self) -> dict[str, Capture]:
        for capture, ids in self._captures:
            for record_id in ids:
                capture.request_digest = self._request_digests.get(record_id, capture.request_digest)
        lost = self._resolve_revisits() if self._revisits else set()
        best: dict[str, Capture] = {}
        for capture, _ in self._captures:
            key = key_of(capture.url, capture.request_digest)
            if id(capture) not in lost and (key not in best or capture.rank >= best[key].rank):
                best[key] = capture
        return best

    def _resolve_revisits(self) -> set[int]:
        """Returns the `id()` of each capture that needs a body and has none in this archive."""
        history: defaultdict[str, list[Capture]] = defaultdict(list)  # for each URL, its answers to GET by date
        for capture, _ in sorted(self._captures, key=lambda pair: pair[0].date):
            if not capture.request_digest and is_good(capture.status):
                history[capture.url].append(capture)
        # A revisit record may refer to an earlier one. Until that has been resolved, it has no body to give.
        unresolved = {id(revisit.capture) for revisit in self._revisits}
        for revisit in sorted(self._revisits, key=lambda revisit: revisit.capture.date):
            capture = revisit.capture
            original = (
                (revisit.original_id and self._by_id.get(revisit.original_id))
                or (revisit.payload_digest and self._by_payload.get(revisit.payload_digest))
                or _named_by_url(revisit, history[revisit.original_url], unresolved)
            )
            if original:
                capture.original = original.original or original
                self._by_id[revisit.record_id] = capture
            if original or capture.status >= 300:  # a redirect or an error says enough without its body
                unresolved.remove(id(capture))
        return unresolved


def _named_by_url(revisit: _Revisit, history: list[Capture], unresolved: set[int]) -> Capture | None:
    """The answer of the date that the record names. If it names none, the last before the record itself."""
    date = (revisit.original_date or revisit.capture.date)[:_DATE_TO_THE_SECOND]
    end = bisect_right(history, date, key=lambda capture: capture.date[:_DATE_TO_THE_SECOND])
    for place in reversed(range(end)):
        capture = history[place]
        if revisit.original_date and not capture.date.startswith(date):
            return None  # that is an older version, and the one that is meant is not in this archive
        if id(capture) not in unresolved:
            return capture
        if capture.date < revisit.capture.date:
            return None  # a later version than any before it, and its body is missing
    return None


def _ids_of(record: Any) -> list[str]:
    names = ("warc-record-id", "warc-concurrent-to")
    return [value for name, value in record.rec_headers.headers if name.lower() in names]


def _date(header: str | None) -> str:
    return (header or "").removesuffix("Z")
