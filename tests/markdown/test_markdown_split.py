import random
import re
from itertools import count

import pytest

from redisnav.text.markdown.blocks import parser
from redisnav.text.markdown.split import shorten, split

SEEDS = range(60)


def document(seed):
    """Nested blocks of every kind. Each word is unique, and its letter says where it stands: prose, code or cell."""
    dice, numbers = random.Random(seed), count()

    def words(kind, most):
        return " ".join(f"{kind}{next(numbers)}{dice.choice(['', '', '.'])}" for _ in range(dice.randint(1, most)))

    def lines(make):
        return "\n".join(make() for _ in range(dice.randint(1, 12)))

    def item(marker, depth):
        return marker + f"{words('p', 5)}\n\n{block(depth)}".replace("\n", "\n" + " " * len(marker))

    def block(depth):
        match dice.choice(["prose", "fence", "table"] + ["list", "quote"] * (depth < 3)):
            case "prose":
                return words("p", 60)
            case "fence":
                marks = dice.choice(["```", "````", "~~~"])
                return f"{marks}sh\n{lines(lambda: dice.choice(['', '# ', '- ', '  ']) + words('c', 6))}\n{marks}"
            case "table":
                return "| A | B |\n|---|---|\n" + lines(lambda: f"| {words('t', 3)} | {words('t', 3)} |")
            case "list":
                marker = dice.choice(["- ", "1. "])
                return "\n".join(item(marker, depth + 1) for _ in range(dice.randint(1, 4)))
        return "> " + block(depth + 1).replace("\n", "\n> ")

    return "\n\n".join(block(0) for _ in range(dice.randint(1, 6)))


def assert_valid(piece):
    """Every fence is closed, code is still code, and cells are still in a table."""
    tokens = parser().parse(f"{piece}\n\nEND")
    assert tokens[-2].content == "END"
    for before, token in zip([tokens[0], *tokens], tokens, strict=False):
        expected = "c" if token.type == "fence" else "t" if before.type == "td_open" else "p"
        assert set(re.findall(r"([pct])\d", token.content)) <= {expected}, piece
        if token.type == "fence":
            assert token.map[1] - token.map[0] == token.content.count("\n") + 2, piece


@pytest.mark.parametrize("size", [120, 500])
def test_every_piece_fits_and_is_valid_and_no_word_is_lost_or_repeated(size):
    for seed in SEEDS:
        text = document(seed)
        pieces = split(text, lambda piece: len(piece) <= size)
        assert re.findall(r"[pct]\d+", "\n".join(pieces)) == re.findall(r"[pct]\d+", text)
        for piece in pieces:
            assert len(piece) <= size
            assert_valid(piece)


def test_a_shortened_text_is_a_valid_start():
    for seed in SEEDS:
        text, size = document(seed), random.Random(seed).randrange(600)
        start = shorten(text, size)
        assert len(start) <= size
        assert " ".join(re.findall(r"[pct]\d+", text)).startswith(" ".join(re.findall(r"[pct]\d+", start)))
        assert_valid(start)


def test_each_piece_of_a_long_table_repeats_its_header():
    header = "| Name | Use |\n|---|---|\n"
    pieces = split(header + "\n".join(f"| row {number} | x |" for number in range(80)), lambda text: len(text) < 200)
    assert len(pieces) > 5
    assert all(piece.startswith(header) for piece in pieces)


def test_an_edit_to_one_paragraph_changes_one_piece():
    text = "\n\n".join(f"Paragraph {number} has some words in it, and then a few more." for number in range(40))
    before, after = (split(each, lambda piece: len(piece) < 400) for each in (text, text.replace("h 7 ", "h seven ")))
    assert len(set(after) - set(before)) == 1


def test_a_word_longer_than_a_piece_is_cut():
    assert split("abcdefgh", lambda piece: len(piece) <= 2) == ["ab", "cd", "ef", "gh"]
