// Updates a page without reloading it, so that focus and scroll position survive and no quick click is lost.
// Every link and form also works without this script.

const POLL_INTERVAL_MS = 2000;

let queue = Promise.resolve();
let pointerRelease = Promise.resolve();

/** Runs `task` after all earlier ones, and shows its error if it fails. */
function enqueue(task) {
  queue = queue.then(task).catch((error) => {
    const message = error instanceof TypeError ? "The server does not answer." : error.message;
    document.getElementById("request-error")?.replaceChildren(message);
  });
  return queue;
}

/** Returns the parameters that the links and forms now on show were built from. */
function getPageParameters() {
  return new URLSearchParams(document.body.dataset.query);
}

/** Returns `target`, which was built from the parameters `base`, as if it had been built from the current ones. */
function rebaseUrl(target, base) {
  const parameters = getPageParameters();
  if (parameters.toString() === base.toString()) return target;
  for (const [name, value] of base) {
    if (!target.searchParams.has(name, value)) parameters.delete(name, value);
  }
  for (const [name, value] of target.searchParams) {
    if (!base.has(name, value) && !parameters.has(name, value)) parameters.append(name, value);
  }
  return new URL(`?${parameters}`, target);
}

/** Makes `node` equal to `replacement`, keeping the elements that have the same position and type. */
function patchNode(node, replacement) {
  if (node.isEqualNode(replacement)) return;
  if (node.nodeType !== Node.ELEMENT_NODE || node.nodeName !== replacement.nodeName) return node.replaceWith(replacement);
  if (node.hasAttribute("data-preserve") && replacement.hasAttribute("data-preserve")) return;
  for (const name of node.getAttributeNames()) if (!replacement.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of replacement.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const children = [...node.childNodes];
  const newChildren = [...replacement.childNodes];
  newChildren.forEach((child, index) => (index < children.length ? patchNode(children[index], child) : node.append(child)));
  children.slice(newChildren.length).forEach((child) => child.remove());
}

/** Returns the ancestors of `element`, nearest first. */
function listAncestors(element) {
  return element.parentElement ? [element.parentElement, ...listAncestors(element.parentElement)] : [];
}

/** Fetches a page and shows it. `anchor` stays where it is on the screen. Returns the URL after redirects. */
async function loadPage(url, { method = "GET", anchor } = {}) {
  const response = await fetch(url, { method });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.version) throw new Error(page.body.querySelector("[role=alert]")?.textContent ?? response.statusText);
  await pointerRelease; // a click is lost if its target changes between press and release

  const focused = document.activeElement;
  const focusAncestors = listAncestors(focused);
  const anchorTop = anchor?.getBoundingClientRect().top;
  patchNode(document.body, page.body);
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);
  if (!focused.isConnected) {
    const container = focusAncestors.find((ancestor) => ancestor.isConnected);
    const target = [...container.querySelectorAll("a, button")].at(-1) ?? container;
    if (target === container) container.tabIndex = -1;
    target.focus({ preventScroll: true });
  }
  return response.url;
}

/** Goes to `target`, on top of the changes of any navigation that is still under way. */
function navigateTo(target, anchor) {
  const base = getPageParameters();
  enqueue(async () => {
    const url = await loadPage(rebaseUrl(target, base), { anchor });
    if (url !== location.href) history.pushState(null, "", url);
  });
}

async function reloadIfOutdated() {
  if (!document.hidden) {
    const query = new URLSearchParams({ path: location.pathname, dataset: new URL(location).searchParams.get("dataset") ?? "" });
    const version = await fetch(`/version?${query}`).then((response) => response.ok && response.text()).catch(() => null);
    if (version && version !== document.body.dataset.version) await enqueue(() => loadPage(location.href));
  }
  setTimeout(reloadIfOutdated, POLL_INTERVAL_MS);
}

addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  pointerRelease = new Promise((resolve) => {
    // The timeout lets the click event, which follows the release, be dispatched first.
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});

addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  // The second click of a double click would undo the first, or hit whatever has moved under the pointer.
  if (event.detail > 1) return event.preventDefault();
  if (control.hasAttribute("data-in-page")) {
    event.preventDefault();
    navigateTo(new URL(control.href), control);
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const url = new URL(form.action);
  if (form.method === "post") {
    enqueue(async () => history.replaceState(null, "", await loadPage(url, { method: "POST" })));
  } else {
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
    navigateTo(url);
    form.reset();
  }
});

// Choosing a tag from the list applies it at once. Such an event has no input type, or this one.
addEventListener("input", ({ target, inputType = "insertReplacementText" }) => {
  if (target.name === "tag" && target.value && inputType === "insertReplacementText") target.form.requestSubmit();
});

addEventListener("popstate", () => enqueue(() => loadPage(location.href)));

if (document.body.dataset.version) setTimeout(reloadIfOutdated, POLL_INTERVAL_MS);
