"""The parts of a question, each of which needs evidence."""

from redisnav.research.quotes import SENTENCE_BREAK
from redisnav.retrieval.pasted import message_of
from redisnav.retrieval.question import ASKING_AGAIN

MAX_PARTS = 4
_MIN_WORDS = 3


def parts_of(question: str) -> list[str]:
    """Split a question into its sentences, and into clauses that ask something new ("…, and how do I…").

    A simple question, or a pasted error, is returned whole.
    """
    if message_of(question) != question.strip() and question.count("\n") > 1:
        return [question]
    clauses = (clause.strip() for one in SENTENCE_BREAK.split(question) for clause in ASKING_AGAIN.split(one))
    parts = list(dict.fromkeys(clause for clause in clauses if len(clause.split()) >= _MIN_WORDS))
    return parts[-MAX_PARTS:] if parts[1:] else [question]  # the last parts, since background comes first
