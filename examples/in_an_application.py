"""redisnav inside an application that has its own Redis client.

python examples/in_an_application.py redis://localhost:6379
"""

import sys

import redis

from redisnav import Access, Caller, Navigator, Page, Settings

client = redis.Redis.from_url(sys.argv[1], decode_responses=True)

with Navigator(client, settings=Settings(namespace="helpdesk")) as docs:
    docs.put_pages(
        [
            Page(path="refunds", title="Refunds", markdown="A refund reaches the customer within five days."),
            Page(
                path="refund-limits",
                title="Refund limits",
                markdown="A refund above 500 euros needs a second approval.",
                access=Access(groups=("support",)),
            ),
        ]
    )
    for caller in (Caller(), Caller(groups=("support",))):
        hits = docs.search("Who must approve a large refund?", caller=caller).results
        print(caller.groups, [hit.page_id for hit in hits])

client.incr("questions-asked")  # the application's client and keys are untouched
