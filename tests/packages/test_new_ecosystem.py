"""An ecosystem is one class and one row. This one installs each package in `shelf/NAME/`."""

from redisnav.ecosystems.code import CodeFiles
from redisnav.ecosystems.dependency import Declared, Installed, settle
from redisnav.ecosystems.ecosystem import Ecosystem
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.release import ARCHIVE, Release
from redisnav.reference.objects import Api, ApiObject, Signature


class Shelf(Ecosystem):
    name = "shelf"
    manifests = ("Shelffile",)

    def dependencies(self, folder, files):
        found = []
        for name in files.text(folder / "Shelffile").split():
            version = files.text(folder / "shelf" / name / "VERSION").strip()
            copy = Installed(name, version, folder / "shelf" / name, folder / "shelf", is_from_index=False)
            found.append(settle(self.name, folder, Declared(name, folder / "Shelffile"), None, copy))
        return found

    def places(self, copy, reach):
        return {ARCHIVE: copy.folder}

    def read_metadata(self, folder):
        return Release()

    def read_api(self, package, folder):
        api = Api("text")
        for line in (folder / ARCHIVE / "api.txt").read_text().splitlines():
            name = line.partition("(")[0]
            api.add(ApiObject(f"{package}.{name}", "function", short_names=[name], signatures=[Signature(line)]))
        return api

    def code_files(self, package, folder):
        return CodeFiles()


def test_a_new_ecosystem_is_indexed_searched_and_followed(projects, monkeypatch):
    monkeypatch.setitem(ECOSYSTEMS, "shelf", Shelf())
    package = {"VERSION": "1.0", "api.txt": "boil(litres)", "README.md": "# Kettle\n\nDescale it with vinegar."}
    project = projects(
        "app", {"Shelffile": "kettle", **{f"shelf/kettle/{name}": text for name, text in package.items()}}
    )
    docs = project.open()
    assert (docs.init(embed=False).packages, project.searched()) == (["kettle"], ["kettle@1.0"])
    assert docs.get_command("boil").results[0].syntax == "boil(litres)"
    assert docs.search("descale").results[0].url.startswith("shelf:kettle@1.0/README.md")
    project.write({"shelf/kettle/VERSION": "2.0"})
    assert "The project uses kettle 2.0" in docs.search("descale").notices["versions_differ"]
