# SPDX-License-Identifier: BSD-2-Clause
"""JSON documents as editors and shells save them."""

import io

import msgspec
import pytest

from capio import documents
from capio.errors import InputError

TEXT = '{\n "format": 1,\n "name": "128 µs",\n "value": 2.5\n}\n'
ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"


class Sample(msgspec.Struct):
    format: int
    name: str
    value: float


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same(tmp_path, encoding, newline):
    (tmp_path / "a.json").write_text(TEXT, encoding, newline=newline)
    assert documents.read(tmp_path / "a.json", Sample, 1) == Sample(1, "128 µs", 2.5)


def test_a_whole_number_may_have_a_point():
    assert documents.parse(TEXT.replace('": 1,', '": 1.0,').encode(), Sample, 1).format == 1


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_lines_in_every_encoding_give_the_same(encoding):
    text = '{"a": "µ𝄞"}\n' * 5000
    stream = documents.as_utf8(io.BufferedReader(io.BytesIO(text.encode(encoding))))
    assert stream.readline(100) + stream.read() == text.encode()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format": 1', '"format": "1"', 'has "format": "1", which is not a number'),
        ('"format": 1', '"format": true', 'has "format": true, which is not a number'),
        ('"format": 1', '"format": 2', "has format 2; this capio reads format 1"),
        ('"format": 1', '"format": ' + "1" * 5000, "a number of 5,000 digits"),
        ('"format"', '"version"', "it names no format"),
        ("2.5", "9" * 400, "a number of 400 digits"),
        ("2.5", "1e999", "too large, or undefined: 1e999"),
        ("2.5", "NaN", "too large, or undefined: NaN"),
        ("2.5", '"2.5"', "got `str` - at `$.value`"),
        ("2.5", '2.5, "name": ""', "the key 'name' twice"),
        ("2.5", "[" * 100_000, "recursion"),
        ("}", "", "line 6"),
        (TEXT, "", "it is empty"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, old, new, words):
    (path := tmp_path / "a.json").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"^{path} ") as refusal:
        documents.read(path, Sample, 1)
    assert words in str(refusal.value)
    assert len(str(refusal.value)) < len(str(path)) + 150
