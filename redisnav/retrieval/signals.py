"""The signals that order pages."""

from redisnav.retrieval.evidence import Evidence

WEIGHTS = {"passage_meaning": 8.0, "page_meaning": 3.0, "passage_words": 2.0}


def measure(evidence: Evidence) -> list[dict[str, float]]:
    floor = evidence.similar_chunks[-1].score if evidence.similar_chunks else 0
    best = evidence.matching_chunks[0].score if evidence.matching_chunks else 1
    return [
        {
            "passage_meaning": page.similar_chunks[0].score if page.similar_chunks else floor,
            "page_meaning": page.similarity,
            "passage_words": page.matching_chunks[0].score / best if page.matching_chunks else 0,
        }
        for page in evidence.candidates
    ]
