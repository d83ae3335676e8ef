import pytest

from redisnav.ingest.page_records import whole_page
from redisnav.ingest.sketch import shared_shares, sketch
from redisnav.models.minilm import MiniLm
from redisnav.records import Policy
from redisnav.store.entities import CHUNKS
from redisnav.store.rows import text_to_embed
from support import page


@pytest.fixture(scope="module")
def chunks_of():
    model = MiniLm()

    def chunks(markdown):
        found = whole_page(page("p", markdown, title="Title"), "p", Policy(), model).chunks
        assert all(model.count_tokens(text_to_embed(CHUNKS, chunk.encode())) <= 1.5 * model.window for chunk in found)
        return {chunk.suffix: chunk.encode() for chunk in found}

    return chunks


def test_chunks_follow_headings_and_carry_their_trail(chunks_of):
    chunks = chunks_of("Intro.\n\n## A\n\nOne.\n\n### B\n\nTwo.\n\n## A\n\nThree.")
    assert {name: fields["heading"] for name, fields in chunks.items()} == {
        "#~0": "",
        "#a~0": "A",
        "#b~0": "A › B",
        "#a-1~0": "A",
    }


def test_a_split_code_block_is_closed_and_reopened(chunks_of):
    texts = [
        fields["text"] for fields in chunks_of("```python\n" + "value = compute(value, 17)\n" * 200 + "```").values()
    ]
    assert len(texts) > 3
    assert all(text.startswith("```python\n") and text.endswith("\n```") for text in texts)
    assert sum(text.count("compute") for text in texts) == 200


@pytest.mark.parametrize("lines", [3, 30, 300])
def test_no_chunk_is_a_lone_lead_in_or_a_scrap(chunks_of, lines):
    code = "```python\n" + "value = compute(value, 17)\n" * lines + "```"
    prose = "A sentence about the pump. " * 35
    texts = [chunk["text"] for chunk in chunks_of(f"{prose}\n\nExample:\n\n{code}\n\n{prose}\n\nThat is all.").values()]
    assert any("Example:\n\n```python\nvalue" in text for text in texts)
    assert min(map(len, texts)) > 100


def test_an_edit_to_one_section_changes_no_other_id(chunks_of):
    before = chunks_of("## A\n\nOne.\n\n## B\n\nTwo.")
    after = chunks_of("## A\n\n" + "A much longer text. " * 300 + "\n\n## B\n\nTwo.")
    assert after["#b~0"]["text"] == before["#b~0"]["text"]


def test_near_copies_are_told_from_pages_of_their_own():
    guide = " ".join(f"step{number}" for number in range(300))
    texts = [f"{guide} in {language}" for language in ("Go", "Java", "Ruby")] + ["A page with words of its own.", ""]
    *copies, own, empty = shared_shares([sketch(text) for text in texts])
    assert min(copies) > 0.9
    assert own == empty == 0
