// Building elements. A string always becomes a text node, so a document can never become markup.

/** `el("p.quiet", {title: "…"}, ...children)`. The attributes are optional, and empty children are skipped. */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of rest.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** The URL if it is an http(s) one, and otherwise null. */
export function webUrl(text, base) {
  try {
    const url = new URL(text, base);
    return ["http:", "https:"].includes(url.protocol) ? url : null;
  } catch {
    return null;
  }
}

/** The only way to link out of the explorer. Anything but http(s) stays text. */
export function outsideLink(address, ...label) {
  const url = webUrl(address);
  return url ? el("a.outside", { href: url.href, rel: "noreferrer", target: "_blank" }, label) : el("span", label);
}

export function announce(message) {
  document.getElementById("announcer").textContent = message;
}
