"""An application that queries redisnav's indexes with RedisVL alone. It needs sentence-transformers.

python examples/through_redisvl.py redis://localhost:6379 redisnav-demo "a worker crashed"
"""

import sys

from redisvl.index import SearchIndex
from redisvl.query import FilterQuery, VectorQuery
from redisvl.query.filter import Tag
from redisvl.utils.vectorize import HFTextVectorizer

url, namespace, question = sys.argv[1:]
chunks = SearchIndex.from_existing(f"{namespace}:chunks", redis_url=url)
commands = SearchIndex.from_existing(f"{namespace}:commands", redis_url=url)

# Redis itself checks no rights. This keeps to the pages whose stored labels admit everyone.
public = (Tag("readers") == "everyone") & (Tag("conditions") == "none")

# The field's name has a generation in it, which changes with the model.
vector_field = next(field.name for field in chunks.schema.fields.values() if field.type == "vector")
vector = HFTextVectorizer("sentence-transformers/all-MiniLM-L6-v2").embed(question)
nearest = chunks.query(
    VectorQuery(vector, vector_field, ["page_id", "url"], filter_expression=public, dtype="float16", num_results=5)
)
for chunk in nearest:
    print(chunk["url"])

# `page_id` joins the indexes. A Tag with no values would match every record.
if pages := [chunk["page_id"] for chunk in nearest]:
    for command in commands.query(FilterQuery(public & (Tag("page_id") == pages), ["syntax"])):
        print(command["syntax"])
