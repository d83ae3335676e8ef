import pytest

from redisnav.text.files import decode_text

TEXT = "# Café\n\n“Größe” – 5 €, naïve.\n"


@pytest.mark.parametrize("text", [TEXT, "acme==1.0\n", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_windows_saved_it(text, encoding):
    assert decode_text(text.replace("\n", "\r\n").encode(encoding)) == text


def test_a_page_that_speaks_of_another_encoding_is_still_read_in_its_own():
    text = '<?xml version="1.0" encoding="koi8-r"?> <meta charset="shift_jis"> Привет → 設定'
    assert decode_text(text.encode()) == decode_text(f"\ufeff{text}".encode("utf-16-be")) == text
