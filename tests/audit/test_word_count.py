"""Words are counted in the text as JSON spells it."""

import json

from sitetrail.audit.text_samples import sample_texts


def test_a_backslash_before_an_n_ends_no_line(tmp_path):
    texts = [r"C:\nodes\network\new", "one\ntwo", "ends in \\\nnext"]
    path = tmp_path / "pages.jsonl"
    path.write_text("".join(json.dumps({"order": n, "text": text}) + "\n" for n, text in enumerate(texts, 1)))
    assert sample_texts([path], len(texts)).words == [1, 2, 4]
