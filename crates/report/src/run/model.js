// Turns the rows of the trace into linked objects. Times are in microseconds.
const data = JSON.parse(document.getElementById("trace").textContent);
const COLOURS = { request: "#a9c7ec", load: "#4f93e0", verify: "#b58ae6", prepare: "#5fc4c0", resolve: "#c3c9d1", initialize: "#f2a53c", wait: "#ee6a62", unload: "#6dc078" };

const loaders = data.loaders.map(([label]) => ({ label, children: [], classes: 0, unloaded: 0 }));
data.loaders.forEach(([, parent], index) => loaders[parent]?.children.push(loaders[index]));
const classes = data.classes.map(([name, loader, source]) => ({ name, loader: loaders[loader], source, events: [] }));
const threads = data.threads.map((name) => ({ name, rows: [] }));
const events = [];

for (let i = 0, clock = 0, { events: row, texts } = data; i < row.length; i += 11) {
  const parent = row[i + 2] ? events[events.length - row[i + 2]] : null;
  const duration = row[i + 5] / 10;
  clock += row[i + 4];
  const event = {
    step: data.steps[row[i]], thread: threads[row[i + 1]], parent, of: row[i + 3] < 0 ? null : classes[row[i + 3]],
    start: clock / 10, duration, own: duration, depth: parent ? parent.depth + 1 : 0,
    subject: texts[row[i + 6]], cause: texts[row[i + 7]], at: texts[row[i + 8]], caller: texts[row[i + 9]], outcome: texts[row[i + 10]],
    initializer: parent?.step === "initialize" ? parent : parent?.initializer,
  };
  (event.thread.rows[event.depth] ??= []).push(event);
  event.of?.events.push(event);
  if (event.step === "initialize" && event.initializer) event.initializer.own -= duration;
  if (event.step === "unload") event.of.loader.unloaded++;
  events.push(event);
}
for (const it of classes) {
  it.loader.classes++;
  it.words = `${it.name} ${it.loader.label} ${it.source}`.toLowerCase();
}

const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const time = (micros) => (micros < 1e3 ? `${micros.toFixed(1)} µs` : micros < 1e6 ? `${(micros / 1e3).toFixed(1)} ms` : `${(micros / 1e6).toFixed(2)} s`);
const title = (event) => `${event.step} ${event.subject}${event.outcome && ` (${event.outcome})`}`;
