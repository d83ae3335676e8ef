"""What needs a credential is its owner's alone, and losing the credential loses no page."""

import base64
import subprocess

import pytest
from fake_site import html, running_site, sitemap
from starlette.responses import RedirectResponse, Response

from redisnav import Caller, NotFound
from redisnav.sources.web.sign_in import is_sign_in_page
from support import write_files

GUEST = Caller(user="guest")
PAGES = ["index", "a", "b"]
FORM = '<title>Acme</title><h1>Welcome</h1><form action="/go"><input name="u"><input type="password"></form>'
WALLS = {
    "401": Response(status_code=401),
    "403": Response(status_code=403),
    "a form": Response(FORM, media_type="text/html"),
    "single sign-on": RedirectResponse("https://id.example/authorize?client_id=docs"),
    "a redirect to a form": RedirectResponse("/account"),
}


@pytest.fixture(params=["links", "sitemap"])
def site(request):
    with running_site() as running:
        running.routes = {"/": html("Home", "a", "b"), "/a": html("A"), "/b": html("B")}
        if request.param == "sitemap":
            running.routes["/sitemap.xml"] = sitemap(running.url + path for path in running.routes)
        running.routes["/account"] = FORM
        yield running


@pytest.fixture
def with_token(open_docs, site):
    return open_docs(site_authorization={site.url: "Bearer s3cret"})


def readable(docs, **caller):
    def has_text(page_id):
        try:
            return "About" in docs.read(page_id, **caller).text
        except NotFound:
            return False

    return list(filter(has_text, PAGES))


def test_a_stored_site_is_closed_once_its_credential_is_used_even_if_that_sync_fails(docs, with_token, site):
    docs.ingest(site.url, embed=False)
    assert readable(docs, caller=GUEST) == PAGES
    site.routes = {}
    assert not with_token.sync(embed=False)[0].ok
    assert (readable(docs), readable(docs, caller=GUEST)) == (PAGES, [])


def test_a_sync_without_the_token_changes_nothing_until_the_site_is_said_to_be_public(docs, with_token, site):
    with_token.ingest(site.url, embed=False)
    routes, site.routes = site.routes, {"/": html("Only the public part")}
    assert "site_authorization" in docs.sync(embed=False)[0].failed[site.url]
    assert (readable(docs), readable(docs, caller=GUEST)) == (PAGES, [])
    site.routes = routes
    assert docs.sync(confirm_opening=True, embed=False)[0].ok
    assert readable(docs, caller=GUEST) == PAGES


@pytest.mark.parametrize("wall", WALLS)
def test_a_site_that_turns_everyone_away_is_kept_for_its_owner_until_it_answers_again(docs, site, wall):
    docs.ingest(site.url, embed=False)
    routes = site.routes
    site.routes = dict.fromkeys(routes, WALLS[wall]) | {"/account": FORM}
    [report] = docs.sync(embed=False)
    assert (report.ok, report.removed, readable(docs), readable(docs, caller=GUEST)) == (False, [], PAGES, [])
    site.routes = routes
    assert docs.sync(embed=False)[0].ok
    assert readable(docs, caller=GUEST) == PAGES


@pytest.mark.parametrize("wall", ["401", "a form", "single sign-on"])
@pytest.mark.parametrize("still_linked", [True, False])
def test_an_expired_token_loses_no_page_behind_a_public_home_page(with_token, site, wall, still_linked):
    with_token.ingest(site.url, embed=False)
    site.routes |= {"/a": WALLS[wall], "/b": WALLS[wall]}
    if not still_linked:
        site.routes |= {"/": html("Home"), "/sitemap.xml": Response(status_code=404)}
    [report] = with_token.sync(embed=False)
    assert (len(report.failed), report.removed, readable(with_token)) == (2, [], PAGES)


def test_one_page_that_starts_to_refuse_is_closed_until_it_answers_again(docs, site):
    docs.ingest(site.url, embed=False)
    site.routes["/b"] = [WALLS["403"], html("B")]
    [report] = docs.sync(embed=False)
    assert "403" in report.failed[f"{site.url}/b"]
    assert (report.removed, readable(docs)) == ([], ["index", "a"])
    docs.sync(embed=False)
    assert readable(docs, caller=GUEST) == PAGES


def test_a_link_to_the_sites_own_sign_in_page_is_no_fault(docs):
    with running_site() as site:
        site.routes = {"/": html("Home", "login"), "/login": FORM}
        report = docs.ingest(site.url, embed=False)
    assert (report.ok, report.added) == (True, ["index"])


@pytest.mark.parametrize(
    "page",
    [
        '<header><form action="/login"><input type="password"></form></header><main><h1>Limits</h1>Ten.</main>',
        '<h1>Login</h1><p>Run the command.</p><form action="/search"><input name="q"></form>',
        '<h1>Password fields</h1><input type="password"><pre>&lt;input type="password"&gt;</pre>',
    ],
)
def test_a_page_about_signing_in_is_content(page):
    assert not is_sign_in_page(page)


@pytest.mark.parametrize("is_private", [False, True])
def test_a_repository_is_its_owners_if_git_needed_a_credential(docs, tmp_path, monkeypatch, is_private):
    monkeypatch.setattr("redisnav.sources.folder.git._FETCH", ["fetch", "--quiet"])  # static files allow no --depth
    repository = write_files(tmp_path / "repository", {"a.md": "About A."})
    git = ["git", "-C", repository, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"], ["update-server-info"]):
        subprocess.run([*git, *arguments], check=True)
    with running_site() as site:
        for file in filter(lambda path: path.is_file(), (repository / ".git").rglob("*")):
            site.routes[f"/docs.git/{file.relative_to(repository / '.git')}"] = Response(file.read_bytes())
        site.authorization = f"Basic {base64.b64encode(b'u:p').decode()}" if is_private else None
        write_files(tmp_path, {".gitconfig": f"[http]\nextraHeader = Authorization: {site.authorization}\n"})
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
        docs.ingest(f"{site.url}/docs.git", embed=False)
    assert (readable(docs), readable(docs, caller=GUEST)) == (["a"], [] if is_private else ["a"])
