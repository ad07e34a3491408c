"""The arrays behind the audit, against the plain loops that they stand for."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from sitetrail.audit.graph import UNREACHED, Holdings, LinkGraph
from sitetrail.audit.text_samples import sample_texts
from sitetrail.model.pages import Record
from sitetrail.storage import lines

PAGES = 8


@given(st.lists(st.lists(st.integers(0, PAGES - 1), max_size=4), min_size=PAGES, max_size=PAGES))
def test_depths_and_counts(targets):
    held = Holdings()
    for page, numbers in enumerate(targets):
        held.add(page, [f"{number}#{place}" for place, number in enumerate(numbers)])
    graph = LinkGraph(held, lambda link: int(link[0]), list(range(PAGES)))
    depths, queue = {0: 0}, [0]
    for page in queue:
        new = dict.fromkeys(set(targets[page]) - depths.keys(), depths[page] + 1)
        depths |= new
        queue += new
    assert graph.clicks([0]).tolist() == [depths.get(page, UNREACHED) for page in range(PAGES)]
    inlinks = [sum(page in numbers for at, numbers in enumerate(targets) if at != page) for page in range(PAGES)]
    assert graph.inlinks.tolist() == inlinks


@settings(max_examples=60)
@given(st.lists(st.text('ab \nén"', max_size=60), max_size=4))
def test_equal_texts_share_a_number_and_words_are_counted(texts):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pages.jsonl")
        path.write_bytes(lines.encode(*(Record("http://a/", record_id=n, text=text) for n, text in enumerate(texts))))
        samples = sample_texts([path], len(texts))
    numbers = [samples.numbers[0][record_id] for record_id in range(len(texts))]
    assert len(set(numbers)) == len(set(texts))
    for text, number in zip(texts, numbers, strict=True):
        assert samples.words[number] == len(text.split())
