"""Check that "What does NAME do?" puts each command's page first, in upper and in lower case."""

import sys

from redisnav import Navigator
from redisnav.store import pages
from redisnav.store.entities import COMMANDS
from redisnav.store.keys import split_record_key

if __name__ == "__main__":
    with Navigator() as docs:
        commands = [split_record_key(key) for key in sorted(pages.stored_keys(docs.core.database, COMMANDS))]
        questions = {f"What does {typed} do?": page for page, name in commands for typed in (name, name.lower())}
        wrong = [question for question, page in questions.items() if docs.search(question).results[0].page_id != page]
    print(f"{len(commands)} commands, {len(questions)} questions, {len(wrong)} wrong", *wrong, sep="\n")
    sys.exit(bool(wrong))
