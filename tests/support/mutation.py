"""Hypothesis strategies for damaged files."""

import copy

from hypothesis import strategies as st

_LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=8),
    st.sampled_from(["\x1b[2J\x07", "\ud800", 1e308, -1e308, 10**400]),
)
ANY_JSON = st.recursive(
    _LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)


def _places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in list(keys)[: 2 if isinstance(value, list) else None]:
        yield (*path, key)
        yield from _places(value[key], (*path, key))


@st.composite
def damaged_json(draw, document):
    """The document with one part replaced or left out."""
    *path, last = draw(st.sampled_from(list(_places(document))))
    parent = damaged = copy.deepcopy(document)
    for key in path:
        parent = parent[key]
    if draw(st.integers(0, 3)):
        parent[last] = draw(ANY_JSON)
    else:
        del parent[last]
    return damaged


@st.composite
def damaged_bytes(draw, data):
    """The bytes with a stretch overwritten, or cut short."""
    start = draw(st.integers(0, len(data) - 1))
    patch = draw(st.binary(max_size=4) | st.sampled_from([b'"', b",", b";", b"\n", b"\0", b"\x1b[2J"]))
    return data[:start] + (patch + data[start + len(patch) :] if patch else b"")
