import json

import chardet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.adapters.recordings import converted, osworld, write
from trajectory.records.text import decode, open_text

WESTERN = '{"task": "Café “crème” für 5 €"}'
CHINESE = '{"task": "Café 绿茶'
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@pytest.fixture(params=["bytes", "file"])
def read(request, tmp_path):
    def from_file(data):
        (tmp_path / "file").write_bytes(data)
        with open_text(tmp_path / "file") as file:
            return file.read()

    return decode if request.param == "bytes" else from_file


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("lead", [0, 300_000])
def test_every_encoding_gives_the_same_text(read, encoding, lead):
    text = "x " * lead + WESTERN
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_cut_inside_the_last_character_costs_only_that_one(read, encoding):
    assert read(CHINESE.encode(encoding)[:-1]) == CHINESE[:-1] + "\ufffd"


@pytest.mark.parametrize("start", ["x ", "Click the Save button to keep the changes. "])
def test_a_file_that_is_ascii_for_megabytes_is_read_on_as_utf_8(read, start):
    text = start * (4_400_000 // len(start)) + CHINESE
    assert read(text.encode()) == text


def test_a_file_that_is_saved_again_in_another_encoding_is_read_in_that(tmp_path):
    for encoding in ("cp1252", "utf-8", "utf-16"):
        (tmp_path / "file").write_text(WESTERN, encoding)
        with open_text(tmp_path / "file") as file:
            assert file.read() == WESTERN


_LURES = ['<meta charset="windows-1252">', "# coding: latin-1\n", "\x1b[31m", "Ã©", "~{", "GIF89a"]


@given(st.lists(st.sampled_from(_LURES) | st.text(st.characters(codec="utf-8", min_codepoint=9))))
def test_utf_8_is_never_taken_for_anything_else(parts):
    text = "log: " + "".join(parts)
    assert decode(text.encode()) == text


def test_no_time_goes_on_guessing_the_language():
    prose = b"Click the Save button to keep the changes. " * 20
    assert decode(prose) == prose.decode()
    assert chardet.detect(prose)["language"] is None


def test_a_step_in_windows_1252_keeps_its_accents(acme):
    acme.api.put("runs/r/steps/0", '{"intent": "Café"}'.encode("cp1252"))
    assert acme.api.json("runs/r/steps/0000.json") == {"intent": "Café"}


def test_a_recording_in_windows_1252_keeps_its_accents(tmp_path):
    task = json.dumps({"instruction": "Find the Café"}, ensure_ascii=False).encode("cp1252")
    run = converted(write(tmp_path, osworld() | {"config.json": task}))
    assert "Find the Café" in run.files["trace.json"].decode()
