// The reader's token. It is read from the tab's storage at each use, so a page that Back revives has no copy of its own.

const KEY = "redisnav-token";
const SIGN_IN_KEY = "redisnav-sign-in";
const storage = openStorage();

export const currentToken = () => storage.getItem(KEY) ?? "";
export const hasToken = () => Boolean(currentToken());
/** Changes whenever the token does, and tells nothing of it. */
export const currentSignIn = () => storage.getItem(SIGN_IN_KEY);

export function setToken(token) {
  if (token) {
    storage.setItem(KEY, token);
    storage.setItem(SIGN_IN_KEY, String(Math.random()));
  } else {
    storage.removeItem(KEY);
    storage.removeItem(SIGN_IN_KEY);
  }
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
