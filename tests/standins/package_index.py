"""A Python index (the Simple API, as JSON or HTML) and an npm registry on loopback, with packages that tests build."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from standins.serving import serve

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


def tarball(files, top):
    """A value may be a TarInfo, for a link."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, text in files.items():
            info = text if isinstance(text, tarfile.TarInfo) else tarfile.TarInfo()
            data = b"" if info is text else text.encode()
            info.name, info.size = name if name.startswith("/") else f"{top}/{name}", len(data)
            tar.addfile(info, io.BytesIO(data))
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def wheel(stem, code, metadata):
    """One that real installers accept."""
    tags = "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files = {**code, f"{stem}.dist-info/METADATA": metadata, f"{stem}.dist-info/WHEEL": tags}
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()) for name, text in files.items()}
    record = [f"{name},sha256={digests[name].decode().rstrip('=')},{len(files[name].encode())}\n" for name in files]
    return zipped({**files, f"{stem}.dist-info/RECORD": "".join(record) + f"{stem}.dist-info/RECORD,,\n"})


class PackageIndex:
    def __init__(self):
        self.url = ""
        self.reset()

    def reset(self):
        self.files, self.python, self.npm, self.log = {}, {}, {}, []
        self.authorization, self.speaks_json, self.outages = None, True, 0
        self.status_of_absence = 404

    def add_python(self, name, version, code=None, sdist=None, metadata="", yanked=False):
        """A wheel if there is `code`, and an sdist if it is given its files."""
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"
        archives = {}
        if code is not None:
            archives[f"{stem}-py3-none-any.whl"] = wheel(stem, code, metadata)
        if sdist is not None:
            archives[f"{stem}.tar.gz"] = tarball({**sdist, "PKG-INFO": metadata}, stem)
        for filename, content in archives.items():
            self.files[f"/files/{filename}"] = content
            hashes = {"sha256": hashlib.sha256(content).hexdigest()}
            listed = {"filename": filename, "url": f"{self.url}/files/{filename}", "hashes": hashes, "yanked": yanked}
            self.python.setdefault(name, []).append(listed)

    def add_npm(self, name, version, files, **fields):
        manifest = {"name": name, "version": version, **fields}
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        content = self.files[path] = tarball({**files, "package.json": json.dumps(manifest)}, "package")
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        document = self.npm.setdefault(name, {"name": name, "versions": {}})
        dist = {"tarball": self.url + path, "integrity": integrity, "shasum": hashlib.sha1(content).hexdigest()}
        document["versions"][version] = {**manifest, "dist": dist}
        document.setdefault("time", {})[version] = "2020-01-01T00:00:00.000Z"
        document["dist-tags"] = {"latest": version}

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self._answer(Request(scope))(scope, receive, send)

    def _answer(self, request):
        path = request.scope["path"]
        self.log.append((path, request.headers.get("authorization")))
        if self.outages:
            self.outages -= 1
            return Response(status_code=503)
        if self.authorization and request.headers.get("authorization") != self.authorization:
            return JSONResponse({"error": "unauthorized"}, 401)
        if path in self.files:
            return Response(self.files[path], media_type="application/octet-stream")
        if path[1:] in self.npm:
            return JSONResponse(self.npm[path[1:]])
        if path.rstrip("/").endswith("/simple"):
            return HTMLResponse("".join(f'<a href="{name}/">{name}</a>' for name in self.python))
        if not (files := self.python.get(name := path.partition("/simple/")[2].rstrip("/"))):
            return JSONResponse({"error": "Not found"}, self.status_of_absence)
        if self.speaks_json and SIMPLE_JSON in request.headers.get("accept", ""):
            return JSONResponse({"meta": {"api-version": "1.0"}, "name": name, "files": files}, media_type=SIMPLE_JSON)
        link = '<a href="{url}#sha256={hashes[sha256]}">{filename}</a>'
        return HTMLResponse("".join(link.format(**file) for file in files))


@contextmanager
def running_index():
    index = PackageIndex()
    with serve(index) as index.url:
        yield index
