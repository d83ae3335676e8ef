"""Writes the stored data that later versions must open. Run it once for each new format, and keep the old files.

python tests/operations/write_dump.py
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from redisnav import Access, Command, Navigator, Settings
from redisnav.store.catalog import FORMAT
from redisnav.store.embedded import EmbeddedServer
from support import ROOT, RedisProcess, page

DUMPS = Path(__file__).with_name("dumps")
PAGES = [
    page("guides/leases", "## Renewal\n\nCall [EXTEND](extend) in time.", links={"extend": "extend"}, aliases=["old"]),
    page("extend", "Renews a lease.", commands=[Command(name="EXTEND", syntax="EXTEND id")], tags=["job"]),
    page("budget", "The budget for servers.", access=Access(groups=["ops"], categories=["finance"])),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, RedisProcess(EmbeddedServer(Settings().home), Path(folder)) as server:
        with Navigator(server.client, settings=Settings(namespace="redisnav")) as docs:
            docs.put_pages(PAGES)
            docs.put_pages([page("notes", "Release notes.")], name="v2")
            docs.load_entity(
                ROOT / "examples/error_codes/errors.yaml", [{"code": "E1", "page_id": "extend", "message": "Too late."}]
            )
            docs.export_to(DUMPS / f"format-{FORMAT}.export.gz")
        server.client.save()
        shutil.copy(Path(folder, "dump.rdb"), DUMPS / f"format-{FORMAT}.rdb")
