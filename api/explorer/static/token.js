// The reader's token. It is read from the tab's storage at each use, so a page that Back revives has no copy of its own.

const KEY = "redisnav-token";
const storage = openStorage();

export const currentToken = () => storage.getItem(KEY) ?? "";
export const hasToken = () => Boolean(currentToken());

export function setToken(token) {
  if (token) storage.setItem(KEY, token);
  else storage.removeItem(KEY);
}

/** A browser that blocks storage throws on any use of it. The token then lasts until the page is left. */
function openStorage() {
  try {
    if (sessionStorage) return sessionStorage;
  } catch {}
  const items = new Map();
  addEventListener("pagehide", () => items.clear());
  return { getItem: items.get.bind(items), setItem: items.set.bind(items), removeItem: items.delete.bind(items) };
}
