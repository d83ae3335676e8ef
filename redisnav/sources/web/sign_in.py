"""Telling a site's sign-in page from its content. Such a page comes with status 200, in place of any other."""

import re

import httpx2

from redisnav.text.markdown.html_tree import attribute, parse_html

_SIGN_IN = re.compile(r"(?<![a-z])(?:(?:sign|log)[ _-]?[io]n|sso|saml2?|oauth2?|oidc|auth(?:orize)?)(?![a-z])", re.I)
_MAX_CHARACTERS = 1500  # a guide to signing in, or to forms, has more to say


def is_sign_in_address(url: httpx2.URL) -> bool:
    return bool(_SIGN_IN.search(f"{url.host}{url.path}")) or "client_id" in url.params or "SAMLRequest" in url.params


def is_sign_in_page(html: str) -> bool:
    if not _SIGN_IN.search(html) and "password" not in html:
        return False
    soup = parse_html(html)
    text = soup.get_text(" ", strip=True)
    if len(text) > _MAX_CHARACTERS or soup.find("pre"):
        return False
    for furniture in soup.find_all(["nav", "header", "footer", "aside"]):
        furniture.extract()  # a site may offer to sign in on every page
    if soup.find("input", type="password"):
        return True
    if any(_SIGN_IN.search(f"{attribute(form, 'action')} {form.get_text(' ')}") for form in soup.find_all("form")):
        return True
    is_titled = any(re.match(r"\s*(please )?(sign|log) in\b", tag.get_text(), re.I) for tag in soup(["title", "h1"]))
    return is_titled and any(_SIGN_IN.search(attribute(link, "href")) for link in soup.find_all("a", href=True))
