// Search suggestions, as an ARIA combobox. A <datalist> would hide matches that do not contain the typed text.

const DEBOUNCE_MS = 120;

let debounceTimer;
let pendingRequest;

function getListbox(input) {
  return document.getElementById(input.getAttribute("aria-controls"));
}

function showSuggestions(input, suggestions) {
  const listbox = getListbox(input);
  const options = suggestions.map(({ label, text }, index) => {
    const option = Object.assign(document.createElement("li"), { id: `${listbox.id}-${index}`, textContent: label });
    option.setAttribute("role", "option");
    option.dataset.text = text;
    return option;
  });
  listbox.replaceChildren(...options);
  listbox.hidden = !options.length;
  input.setAttribute("aria-expanded", options.length > 0);
  input.removeAttribute("aria-activedescendant");
}

function cancelRequest() {
  clearTimeout(debounceTimer);
  pendingRequest?.abort();
}

function closeSuggestions(input) {
  cancelRequest();
  showSuggestions(input, []);
}

async function fetchSuggestions(input) {
  pendingRequest = new AbortController();
  const query = new URLSearchParams(new FormData(input.form));
  try {
    const response = await fetch(`/suggestions?${query}`, { signal: pendingRequest.signal });
    showSuggestions(input, response.ok ? await response.json() : []);
  } catch {
    // The request was superseded, or the server is down, which submitting the form reports.
  }
}

function chooseOption(input, option) {
  input.value = option.dataset.text;
  input.form.requestSubmit();
}

function moveSelection(input, step) {
  const options = [...getListbox(input).children];
  const index = options.findIndex((option) => option.id === input.getAttribute("aria-activedescendant"));
  const selected = options.at((index < 0 && step < 0 ? -1 : index + step) % options.length);
  for (const option of options) option.setAttribute("aria-selected", option === selected);
  input.setAttribute("aria-activedescendant", selected.id);
  selected.scrollIntoView({ block: "nearest" });
}

/** Listens on the document, because navigation.js can add a search box later. */
function addListener(type, handle) {
  const listener = (event) => {
    const input = event.target.closest?.(".search")?.querySelector("[role=combobox]");
    if (input) handle(input, event);
  };
  document.addEventListener(type, listener);
}

addListener("input", (input) => {
  cancelRequest();
  debounceTimer = setTimeout(fetchSuggestions, DEBOUNCE_MS, input);
});

addListener("keydown", (input, event) => {
  if (getListbox(input).hidden || event.isComposing) return;
  const selected = document.getElementById(input.getAttribute("aria-activedescendant"));
  if (event.key === "ArrowDown" || event.key === "ArrowUp") moveSelection(input, event.key === "ArrowDown" ? 1 : -1);
  else if (event.key === "Escape") closeSuggestions(input);
  else if (event.key === "Enter" && selected) chooseOption(input, selected);
  else return;
  event.preventDefault();
});

// Pressing an option must not take the focus, which would close the list before the click.
addListener("mousedown", (input, event) => event.target !== input && event.preventDefault());
addListener("click", (input, event) => event.target.matches("[role=option]") && chooseOption(input, event.target));
addListener("focusout", closeSuggestions);
addListener("submit", closeSuggestions);
