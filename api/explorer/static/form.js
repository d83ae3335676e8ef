// The form at the top: which tool, what to ask it, and the options of a search.

import { el } from "./dom.js";
import { MODES } from "./modes.js";

const [form, modes, question, go, options, optionProblem, sourceNames] = [
  "ask", "modes", "question", "go", "options", "option-problem", "source-names",
].map((id) => document.getElementById(id));
const optionFields = [...options.querySelectorAll("input")];
const chosenView = () => modes.querySelector(":checked")?.value ?? "search";

export function onAsk(ask) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { mode, q, ...chosen } = Object.fromEntries(new FormData(form));
    if (q.trim()) ask(chosenView(), { q: q.trim(), ...(mode === "search" && chosen) });
  });
}

export function offerTools(tools, view) {
  const choice = ([value, { label }]) => el("label", el("input", { type: "radio", name: "mode", value }), label);
  modes.replaceChildren(...[...MODES].filter(([, mode]) => tools.includes(mode.tool)).map(choice));
  choose(view);
}

export function offerSources(sources) {
  sourceNames.replaceChildren(...sources.filter(({ name }) => name).map(({ name }) => el("option", { value: name })));
}

export function fillForm(view, parameters) {
  choose(view);
  question.value = parameters.q ?? "";
  for (const field of optionFields) {
    if (field.type === "checkbox") field.checked = field.name in parameters;
    else field.value = parameters[field.name] ?? "";
  }
  optionProblem.textContent = "";
  options.open = optionFields.some((field) => field.name in parameters);
}

export function focusQuestion() {
  question.focus();
  question.select();
}

function choose(view) {
  const radios = [...modes.querySelectorAll("input")];
  const chosen = radios.find((radio) => radio.value === view) ?? radios[0];
  if (chosen) chosen.checked = true;
  describeMode();
}

function describeMode() {
  const { prompt, action } = MODES.get(chosenView());
  question.placeholder = question.ariaLabel = prompt;
  go.textContent = action;
  options.hidden = chosenView() !== "search";
  for (const field of optionFields) field.disabled = options.hidden; // or an invalid one would block the other tools
}

/** The browser cannot point at a field that is folded away, so it would refuse the form without a word. */
function explainInvalidOption({ target: field }) {
  options.open = true;
  optionProblem.textContent = `${field.labels[0].textContent.trim()}: ${field.validationMessage}`;
}

options.addEventListener("invalid", explainInvalidOption, { capture: true });
options.addEventListener("input", () => (optionProblem.textContent = ""));
modes.addEventListener("change", describeMode);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input:not([type=radio])")) return;
  event.preventDefault();
  choose("search");
  focusQuestion();
});
