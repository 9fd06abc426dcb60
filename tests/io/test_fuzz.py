"""Any file is read, or refused with a ValueError."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import readers

import knockwise as kw
from knockwise._io.stream import stream_columns
from knockwise._io.tables import read_identified, read_rows_named

PIECES = [
    *',;\t| "\n\r#\0\ufeff',
    "Y",
    "a",
    "IID",
    "1",
    "2.5",
    "1,5",
    "NA",
    "1e999",
    "é",
    "\n1,2\n",
]


def streamed(path):
    return stream_columns(path, lambda names: {"p": names.index("Y")} if "Y" in names else {}, "")


READERS = [
    lambda path: kw.read_table(path, "Y"),
    lambda path: kw.read_table(path, id_column="a"),
    lambda path: read_rows_named(path, ["a", "1"]),
    lambda path: read_identified(path, ["iid"], ["fid"], {"1"}, "PHENO"),
    lambda path: next(streamed(path), kw.read_table(path)),
]


@settings(max_examples=400)
@given(
    st.sampled_from(["", "a,Y\n", "a;Y;IID\n", "a Y\n"]),
    st.lists(st.sampled_from(PIECES), max_size=25),
)
def test_any_text_is_read_or_refused(tmp_path_factory, head, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv.gz"
    path.write_bytes(gzip.compress("".join([head, *pieces]).encode()))
    for read in READERS:
        with suppress(ValueError):
            assert read(path).columns.is_unique


def test_a_gap_between_spaces_is_refused_in_a_streamed_table(tmp_path):
    path = tmp_path / "scan.txt"
    path.write_text("snp Y n\n" + "rs1 0.5 NA\n\n" * 9)
    assert next(streamed(path)).p.tolist() == ["0.5"] * 9
    path.write_text(path.read_text() + "rs2  100\n")
    with pytest.raises(ValueError, match="too few values"):
        next(streamed(path))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    found = list(readers(tmp_path_factory.mktemp("saved")).values())
    assert all(read() is not None for _, read in found)
    return found


@settings(max_examples=1000)
@given(
    st.integers(0, 12),
    st.integers(0, 999),
    st.integers(0, 6),
    st.sampled_from(["", "-", "9", "e99", "x", "null", "[]", *PIECES]),
)
def test_a_damaged_file_is_read_or_refused(saved, which, place, lost, piece):
    path, read = saved[which]
    whole = path.read_bytes()
    start = place * len(whole) // 1000
    path.write_bytes(whole[:start] + piece.encode() + whole[start + lost :])
    try:
        with suppress(ValueError):
            assert read() is not None
    finally:
        path.write_bytes(whole)


def test_any_flipped_byte_of_a_model_is_harmless_or_refused(tmp_path):
    path, read = readers(tmp_path)["model"]
    whole, expected = path.read_bytes(), read().theta
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        with suppress(ValueError):
            assert (read().theta == expected).all()
