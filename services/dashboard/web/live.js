// Keeps the page up to date. The server draws everything; this fetches the same address again and
// changes only what differs, so that focus, scrolling and open menus stay as they are.

const connection = /** @type {HTMLElement} */ (document.getElementById("connection"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const retryMilliseconds = 1000;

let timer = 0;
/** @type {AbortController | undefined} */
let pending;

/**
 * Makes a node of the page equal to its fresh copy.
 * @param {ChildNode} node
 * @param {ChildNode} fresh
 */
function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element && fresh instanceof Element) || node.tagName !== fresh.tagName || node.id !== fresh.id) {
    node.replaceWith(fresh);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const children = [...node.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) => (i < children.length ? morph(children[i], child) : node.append(child)));
  children.slice(freshChildren.length).forEach((child) => child.remove());
}

/**
 * Returns a selector for a link or a menu, which finds it again after the page has changed.
 * @param {Element | null} element
 * @returns {string}
 */
function selectorOf(element) {
  const attribute = ["href", "name"].find((name) => element?.hasAttribute(name));
  const scope = element?.closest("section, form");
  if (!element || !attribute || !scope) return "";
  return `#${scope.id} ${element.localName}[${attribute}="${CSS.escape(element.getAttribute(attribute) ?? "")}"]`;
}

/**
 * @param {string} trouble what is wrong, or "" if nothing is
 */
function report(trouble) {
  const text = trouble || "Live";
  connection.dataset.state = trouble ? "away" : "live";
  if (connection.textContent !== text) connection.textContent = text;
}

/**
 * @param {Document} fresh
 */
function show(fresh) {
  const focused = selectorOf(document.activeElement);
  morph(main, /** @type {HTMLElement} */ (fresh.querySelector("main")));
  document.title = fresh.title;
  if (focused && focused !== selectorOf(document.activeElement)) {
    /** @type {HTMLElement | null} */ (main.querySelector(focused))?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
}

/**
 * Fetches the page again.
 * @param {boolean} moved whether the address has changed
 */
async function refresh(moved) {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const start = performance.now();
  let wait = retryMilliseconds;
  try {
    // The origin has no password in it, as the page's own address may.
    const response = await fetch(location.origin + location.pathname + location.search, { signal });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!fresh.querySelector("main")) throw new Error(response.statusText);
    if (fresh.querySelector("main[data-away]")) {
      report("ClickHouse is not answering. Trying again…"); // what shows stays, until there is better
    } else {
      show(fresh);
      if (moved) document.querySelector("form")?.reset();
      report("");
      // A page that is costly to draw is drawn less often.
      wait = Number(main.dataset.refresh) && Math.max(Number(main.dataset.refresh), 3 * (performance.now() - start));
    }
  } catch {
    if (signal.aborted) return;
    report("The dashboard is not answering. Trying again…");
  }
  schedule(wait);
}

/**
 * @param {number} milliseconds 0 for a page that never changes
 */
function schedule(milliseconds) {
  if (milliseconds > 0 && !document.hidden) timer = setTimeout(() => refresh(false), milliseconds);
}

document.addEventListener("change", ({ target }) => {
  const form = target instanceof Element && target.closest("form");
  if (!form) return;
  const query = new URLSearchParams();
  new FormData(form).forEach((value, key) => value && query.append(key, String(value)));
  history.pushState(null, "", `?${query}`);
  refresh(true);
});
addEventListener("popstate", () => refresh(true));
document.addEventListener("visibilitychange", () => document.hidden || refresh(false));

document.addEventListener("click", ({ target }) => {
  const source = target instanceof HTMLElement && target.dataset.copy && document.getElementById(target.dataset.copy);
  if (!source) return;
  // Without HTTPS or localhost there is no clipboard, and the selection is ready to be copied.
  getSelection()?.selectAllChildren(source);
  navigator.clipboard?.writeText(source.textContent ?? "").then(() => (target.textContent = "Copied"));
});

if ("away" in main.dataset) report("ClickHouse is not answering. Trying again…");
schedule(Number(main.dataset.refresh));
