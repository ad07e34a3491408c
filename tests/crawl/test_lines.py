"""Files of JSON lines."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from sitetrail.storage import files, lines


@given(st.lists(st.text(max_size=40)), st.sampled_from([b"", b'"torn' * 9]), st.integers(1, 64))
def test_every_whole_line_is_read_whatever_its_length(tmp_path_factory, values, torn, block):
    path = tmp_path_factory.getbasetemp() / "lines.jsonl"
    path.write_bytes(lines.encode(*values) + torn)
    with patch.object(files, "BUFFER", block):
        assert list(lines.read(path, str)) == values
