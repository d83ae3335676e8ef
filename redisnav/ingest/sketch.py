"""Telling near-copies, such as one guide written once for each client library, without comparing every pair."""

import heapq
import zlib
from collections.abc import Sequence

import numpy as np

_RUN_WORDS = 4
_SIZE = 48
_MIN_PAGES = 3  # two pages may share text by quoting each other


def sketch(text: str) -> str:
    """The lowest hashes of the text's runs of words. Texts that are alike have many of them in common."""
    words = text.lower().split()
    runs = {zlib.crc32(" ".join(words[start : start + _RUN_WORDS]).encode()) for start in range(len(words))}
    return "".join(f"{run:08x}" for run in heapq.nsmallest(_SIZE, runs))


def shared_shares(sketches: Sequence[str]) -> list[float]:
    """For each text, the estimated share of it that several others have too."""
    hashes = np.frombuffer(bytes.fromhex("".join(sketches)), np.uint32)
    _, which, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    is_shared = np.split(counts[which] >= _MIN_PAGES, np.cumsum([len(one) // 8 for one in sketches]))
    return [float(flags.mean()) if len(flags) else 0.0 for flags in is_shared[:-1]]
