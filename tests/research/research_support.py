"""What the research tests share."""

import json
import re

from redisnav import Access, Caller, Page
from standins.chat import call

ANALYST = Caller(user="analyst", groups=["staff"])
ACCOUNTANT = Caller(user="accountant", groups=["finance"])

RETRY_QUESTION = "How many times is a failed job retried?"
RETRY_QUOTE = "A failed job is retried five times."
PAY_QUESTION = "When are salaries paid?"
UNANSWERABLE = "Which mushrooms grow in Patagonia?"

PAGES = [
    Page(
        path="retries",
        title="Retries",
        url="https://handbook.example/retries",
        markdown=f"{RETRY_QUOTE} The delay doubles\nafter each attempt.",
    ),
    Page(
        path="backups",
        title="Backups",
        url="https://handbook.example/backups",
        markdown="To restore a backup, stop the server and copy the snapshot into the data directory.",
    ),
    Page(
        path="pay",
        title="Salaries paid",
        url="https://handbook.example/pay",
        markdown="Salaries are paid on the 25th of each month.",
        access=Access(groups=["finance"]),
    ),
]


def answer(text, *citations):
    return call("answer", text=text, citations=[{"id": id, "quote": quote} for id, quote in citations])


GOOD_ANSWER = answer("Five times [1].", ("retries#~0", RETRY_QUOTE))


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def last_message(request):
    return request["messages"][-1]["content"]


def run_id_in(progress):
    return re.search(r"[0-9a-f]{32}", progress[0])[0]


def auth_variables(*callers):
    tokens = [{"token": token_of(one), "user": one.user, "groups": one.groups, "scopes": one.scopes} for one in callers]
    return {"REDISNAV_AUTH__TOKENS": json.dumps(tokens)}


def token_of(caller):
    return f"secret-token-of-the-{caller.user}"


def bearer(caller):
    return {"Authorization": f"Bearer {token_of(caller)}"}


def stored_text(client, docs):
    keys = client.scan_iter(f"{docs.settings.namespace}:run:*", _type="hash")
    return str([client.hgetall(key) for key in keys])
