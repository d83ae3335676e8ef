"""Write the kind of short, factual question that keywords answer better than vectors do.

    python benchmarks/lookup_questions.py NAMESPACE > lookups.jsonl

One group asks for a rare identifier. The other has six of a sentence's words, one of them replaced by a stray word.
"""

import json
import random
import re
import sys
from collections import defaultdict

from redisnav import Settings
from redisnav.store import pages
from redisnav.store.database import Database
from redisnav.store.written import StoredPage
from redisnav.text.words import STOPWORDS

EACH = 100
FORMS = ["{}", "What is {}?", "default value of {}", "How do I set {}?"]


def identifier_questions(texts, chance):
    holders, in_code = defaultdict(set), set()
    for page_id, text in texts.items():
        in_code.update(re.findall(r"`([a-z]{2,}(?:[-_][a-z]{2,})+)`", text))
        for identifier in re.findall(r"[a-z]+(?:[-_][a-z]+)+", text.lower()):
            holders[identifier.replace("_", "-")].add(page_id)
    rare = [name for name in sorted(in_code) if 0 < len(holders[name.replace("_", "-")]) <= 2]
    for name in chance.sample(rare, EACH):
        yield "identifier", chance.choice(FORMS).format(name), sorted(holders[name.replace("_", "-")])


def sentence_questions(texts, chance):
    holders = defaultdict(set)
    for page_id, text in texts.items():
        for sentence in re.findall(r"(?<=[.\n] )[A-Z][A-Za-z ,]{80,200}\.", text):
            holders[sentence].add(page_id)
    unique = [sentence for sentence in sorted(holders) if len(holders[sentence]) == 1 and len(_words(sentence)) >= 8]
    for sentence in chance.sample(unique, EACH):
        words = _words(sentence)
        kept = [words[index] for index in sorted(chance.sample(range(len(words)), 6))]
        kept[chance.randrange(6)] = chance.choice(_words(chance.choice(unique)))
        yield "sentence", " ".join(kept), sorted(holders[sentence])


def _words(sentence):
    return [word for word in re.findall(r"\w+", sentence.lower()) if word not in STOPWORDS]


if __name__ == "__main__":
    database = Database(Settings(namespace=sys.argv[1]))
    stored = pages.read_pages(database, pages.page_ids(database, database.catalog().sources), StoredPage)
    texts, chance = {page_id: page.text for page_id, page in stored.items()}, random.Random(0)
    for number, (group, text, primary) in enumerate(
        [*identifier_questions(texts, chance), *sentence_questions(texts, chance)]
    ):
        print(
            json.dumps({"id": f"lookup-{number}", "group": group, "question": text, "primary": primary, "related": []})
        )
