// The lists below the timeline. Names enter the page only as text nodes.
const MAX_ROWS = 200;
const byId = (id) => document.getElementById(id);
const search = document.querySelector("input");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function swatch(step) {
  const made = element("i", "");
  made.style.background = COLOURS[step];
  return made;
}

function row(label, aside, onclick) {
  return Object.assign(element("button", "", element("span", "", label), element("span", "faint", aside)), { onclick, title: label });
}

function describe(event, ...notes) {
  return element("p", "", swatch(event.step), title(event), ...notes.filter(Boolean).map((note) => element("small", "", note)));
}

// A jar goes by its name, and shows its whole address when pointed at.
function origin({ loader, source }) {
  return Object.assign(element("small", "", `${loader.label}, ${source.replace(/^.*\/(?=[^/]+\.jar$)/, "")}`), { title: source });
}

// Shows the step that loaded a class, each step that it was a part of, and then the rest of the class's life.
function explain(it, fallback) {
  const parts = it ? [element("p", "", element("b", "", it.name), origin(it))] : [];
  for (let event = it?.events.find((event) => event.step === "load") ?? fallback, last; event; last = event, event = event.parent) {
    const isNew = event.at && event.at !== last?.at;
    parts.push(describe(event, event.cause !== last?.cause && event.cause, isNew && `at ${event.at}`, isNew && event.caller && `called from ${event.caller}`));
  }
  const life = it?.events.filter((event) => event.step !== "resolve" && event.step !== "request") ?? [];
  if (life.length) parts.push(element("h3", "", "Its life"));
  for (const event of life.slice(0, MAX_ROWS)) {
    const place = event.step === "initialize" || event.step === "wait" ? [event.cause, event.caller || event.at].filter(Boolean).join(", at ") : "";
    parts.push(describe({ ...event, subject: `at ${time(event.start)} for ${time(event.duration)} in "${event.thread.name}"` }, place));
  }
  byId("why").className = "";
  byId("why").replaceChildren(...parts);
}

function pick(it, event = it.events.find((event) => event.step === "load")) {
  explain(it);
  if (event) reveal(event);
}

// The program's own classes are the likelier to be looked for.
const ordered = [...classes.filter((it) => it.loader !== loaders[0]), ...classes.filter((it) => it.loader === loaders[0])];

function list(found) {
  byId("matches").textContent = found.length > MAX_ROWS ? `the first ${MAX_ROWS} of ${found.length.toLocaleString("en")}` : found.length;
  byId("classes").replaceChildren(...found.slice(0, MAX_ROWS).map((it) => row(it.name, it.loader.label, () => pick(it))));
}

search.oninput = () => {
  const words = search.value.toLowerCase().split(" ");
  list(ordered.filter((it) => words.every((word) => it.words.includes(word))));
};

function listLoader(loader, depth) {
  const state = loader.unloaded === loader.classes && loader.classes ? ", unloaded" : "";
  const made = row(loader.label, `${loader.classes}${state}`, () => list(classes.filter((it) => it.loader === loader)));
  made.style.paddingLeft = `${4 + 16 * depth}px`;
  byId("loaders").append(made);
  loader.children.slice(0, MAX_ROWS).forEach((child) => listLoader(child, depth + 1));
  if (loader.children.length > MAX_ROWS) byId("loaders").append(element("p", "faint", `and ${count(loader.children.length - MAX_ROWS, "more loader")}`));
}

const dropped = data.dropped ? `; ${count(data.dropped, "later step")} left out` : "";
byId("summary").textContent = `${count(classes.length, "class", "classes")}, ${count(loaders.length, "loader")}, ${count(threads.length, "thread")} and ${count(events.length, "step")} in ${time(data.end)}${dropped}`;
byId("legend").append(...data.steps.map((step) => element("span", "", swatch(step), step)));
const slowest = events.filter((event) => event.step === "initialize").sort((a, b) => b.own - a.own).slice(0, 30);
byId("slowest").append(...slowest.map((event) => row(event.subject, time(event.own), () => pick(event.of, event))));
if (loaders.length) listLoader(loaders[0], 0);
search.oninput();
