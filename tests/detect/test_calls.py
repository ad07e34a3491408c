"""Which of a script's requests act, and which only read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitetrail.detect.links.calls import is_acting_call

PERSISTED = {"extensions": {"persistedQuery": {"sha256Hash": "ab12"}}}
READING = [
    ("GET /v2/stories/home?token=wANpEQEsMYGOwLxwXQ76Ggtt", ""),
    ("GET /sdk?key=a1b2c3d4e5f6&hash=0123456789abcdef", ""),
    ("GET /js/logout.js", ""),
    ("GET /guide/delete.md", ""),
    ("GET /api/docs/delete", ""),
    ("GET /api/pages/subscribe", ""),
    ("GET /admin-ajax.php?action=load_more&nonce=a1b2c3d4e5", ""),
    ("GET /api?action=getBlock", ""),
    ("GET /graphql?query={books{title}}", ""),
    ("POST /graphql", {"query": 'query Shelf($n: Int = 1) { deletedBooks(note: "} mutation {") { mutation } }'}),
    ("POST /graphql", {"query": "# mutation\nfragment F on Book { id } { ...F }"}),
    ("POST /graphql", {"query": "mutation A { a } query B { b }", "operationName": "B"}),
    ("POST /graphql", [{"query": "{ a }"}, {"query": "{ b }"}]),
    ("POST /graphql", {"operationName": "ProductPage", **PERSISTED}),
    ("POST /api/posts/search", {"text": "delete"}),
    ("POST /1/indexes/*/queries", {"requests": []}),
    ("POST /products/_search", {"query": {"match_all": {}}}),
    ("POST /rpc", {"method": "getNewArticles"}),
    ("POST /admin-ajax.php", "action=load_more_posts&page=2"),
    ("POST /api/products", {"page": 2, "category": "tea"}),
]
ACTING = [
    *((f"{method} /api/search", "") for method in ("DELETE", "PUT", "PATCH")),
    ("GET /logout", ""),
    ("GET /api/auth/sign-out?next=/", ""),
    ("GET /notes/7/delete", ""),
    ("GET /?add-to-cart=5", ""),
    ("GET /index.php?action=delete_post&id=1", ""),
    ("GET /notes/7?_method=DELETE", ""),
    ("GET /posts/7/like?csrf=a1b2c3d4e5", ""),
    ("GET /graphql?query=mutation{a}", ""),
    ("POST /graphql", {"query": "mutation { like(id: 1) }"}),
    ("POST /graphql", {"query": "# query\n fragment F on A { a } mutation Search { ...F }"}),
    ("POST /graphql", {"query": "query A { a } mutation B { b }", "operationName": "B"}),
    ("POST /graphql", [{"query": "{ a }"}, {"query": "mutation { b }"}]),
    ("POST /graphql", {"operationName": "AddComment", **PERSISTED}),
    ("POST /graphql", PERSISTED),
    ("POST /logout", {"query": "{ a }"}),
    ("POST /api/comments", {"text": "Hello"}),
    ("POST /api/cart", ""),
    ("POST /api/search/save", {"query": "tea"}),
    ("POST /api/search", "_method=delete"),
    ("POST /api/notifications/read", ""),
    ("POST /api/hit", {"page": "/about"}),
    ("POST /rpc", {"method": "getOrCreateCart"}),
]


def acts(line, body="", headers=None, logged_in=False):
    data = body if isinstance(body, str) else json.dumps(body)
    return is_acting_call(*line.split(), headers or {}, data.encode(), logged_in=logged_in)


@pytest.mark.parametrize("logged_in", [False, True])
def test_both_sides(logged_in):
    reading = [call for call in READING if not (logged_in and "subscribe" in call[0])]
    assert [call for call in reading if acts(*call, logged_in=logged_in)] == []
    assert [call for call in ACTING if not acts(*call, logged_in=logged_in)] == []


def test_a_login_makes_more_words_commands():
    assert [acts("GET /posts/7/like", logged_in=logged_in) for logged_in in (False, True)] == [False, True]


def test_headers_count():
    assert acts("POST /search", "", {"X-Http-Method-Override": "DELETE"})
    graphql = {"Content-Type": "application/graphql"}
    assert [acts("POST /api", body, graphql) for body in ("{ a }", "mutation { a }")] == [False, True]


@given(st.text('{}()"#\\\n aquery', max_size=30))
def test_no_string_hides_a_mutation(note):
    assert acts("POST /graphql", {"query": f"query A {{ a(note: {json.dumps(note)}) }} mutation B {{ b }}"})


@given(st.binary(max_size=40), st.sampled_from(["", "multipart/form-data", "application/graphql"]))
def test_no_body_makes_a_log_out_harmless(body, content_type):
    assert is_acting_call("POST", "/logout", {"Content-Type": content_type}, body, logged_in=False)
