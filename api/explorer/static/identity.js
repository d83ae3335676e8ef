// Who the reader is, and the dialog that takes a token.

import { hasToken, setToken } from "./token.js";

const [identity, dialog, form, field, forget, cancel] = [
  "identity", "token-dialog", "token-form", "token", "forget", "cancel",
].map((id) => document.getElementById(id));

export function askForToken() {
  forget.hidden = !hasToken();
  dialog.showModal();
}

export function showUser(user) {
  identity.textContent = user ? `Reading as ${user}` : hasToken() ? "Change token" : "Use a token";
}

export function onTokenChange(changed) {
  function use(token) {
    setToken(token);
    form.reset();
    dialog.close();
    changed();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    use(field.value.trim().replace(/^Bearer /, ""));
  });
  forget.addEventListener("click", () => use(""));
}

identity.addEventListener("click", askForToken);
cancel.addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => form.reset());
addEventListener("pagehide", () => form.reset());
