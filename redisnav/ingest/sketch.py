"""Telling near-copies, such as one guide written once for each client library, without comparing every pair."""

import zlib
from collections.abc import Sequence

_RUN_WORDS = 4
_MULTIPLIER = 2654435761
_SIZE = 48
_MIN_PAGES = 3  # two pages may share text by quoting each other


def sketch(text: str) -> str:
    """The lowest hashes of the text's runs of words. Texts that are alike have many of them in common."""
    import numpy as np  # a server that only reads starts without it

    words = np.array([*map(zlib.crc32, text.lower().encode(errors="replace").split())], np.uint32)
    runs, repeated = words, np.concatenate([words] * _RUN_WORDS)
    for offset in range(1, _RUN_WORDS):
        runs = runs * np.uint32(_MULTIPLIER) + repeated[offset : offset + len(words)]
    return np.array(sorted(set(runs.tolist()))[:_SIZE], ">u4").tobytes().hex()


def shared_shares(sketches: Sequence[str]) -> list[float]:
    """For each text, the estimated share of it that several others have too."""
    import numpy as np

    hashes = np.frombuffer(bytes.fromhex("".join(sketches)), np.uint32)
    _, which, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    is_shared = np.split(counts[which] >= _MIN_PAGES, np.cumsum([len(one) // 8 for one in sketches]))
    return [float(flags.mean()) if len(flags) else 0.0 for flags in is_shared[:-1]]
