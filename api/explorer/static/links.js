// Where a link in a document leads: to another view of the explorer, to the web, or nowhere.

import { el, outsideLink, webUrl } from "./dom.js";
import { readLink, splitPageId } from "./addresses.js";

const SOURCE_FILE = /^[^:?#]+\.mdx?(#|$)/i;
const PAGE_SUFFIX = /((^|\/)_?index)?(\.mdx?|\.html?)?\/?$/i;

/** Makes the links of one page. `knownIds` are pages that the explorer is sure it can open. */
export function linksOf(page, knownIds = []) {
  const known = new Set([page.page_id, ...knownIds]);
  return (target, label) => {
    const url = webUrl(target, webUrl(page.url) ?? undefined);
    const candidates = candidateIds(page, target, url);
    // A link to a Markdown file means nothing on the published site, so it is tried here in any case.
    const id = candidates.find((one) => known.has(one)) ?? (SOURCE_FILE.test(target) && candidates[0]);
    if (id) return readLink(id + decoded(/#.+/.exec(target)?.[0] ?? ""), label);
    return url ? outsideLink(url.href, label) : el("span", label);
  };
}

function candidateIds(page, target, url) {
  if (target.startsWith("#")) return [page.page_id];
  const { source, path } = splitPageId(page.page_id);
  const paths = SOURCE_FILE.test(target) ? filePaths(path, target) : sitePaths(path, webUrl(page.url), url);
  return paths.map((one) => (source && `${source}:`) + (one.replace(PAGE_SUFFIX, "") || "index"));
}

/** An id does not tell `guides.md` from `guides/index.md`, so a relative path has two readings. */
function filePaths(path, target) {
  const urls = [path, `${path}/`].map((base) => webUrl(target, `${location.origin}/${base}`));
  return urls.filter((url) => url?.origin === location.origin).map((url) => plainPath(url).slice(1));
}

/** The page's own URL, less its path, is the root of its site. */
function sitePaths(path, pageUrl, url) {
  if (!pageUrl || url?.origin !== pageUrl.origin) return [];
  const own = plainPath(pageUrl).replace(PAGE_SUFFIX, "");
  const root = own.endsWith(`/${path}`) ? own.slice(0, -path.length) : `${own}/`;
  return plainPath(url).startsWith(root) ? [plainPath(url).slice(root.length)] : [];
}

const plainPath = (url) => decoded(url.pathname).toLowerCase();

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
