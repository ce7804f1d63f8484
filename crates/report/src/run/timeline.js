// Draws each thread's steps, nested ones below their parents, and lets the reader zoom and pick.
const [ROW, GAP, AXIS, MAX_DEPTH] = [13, 20, 18, 14];
const scroller = document.getElementById("timeline");
const canvas = scroller.firstElementChild;
const view = { from: 0, to: data.end, picked: null, queued: false };
let height = AXIS;
for (const thread of threads) {
  thread.top = height + GAP;
  height = thread.top + ROW * Math.min(thread.rows.length, MAX_DEPTH);
}

// The position of the first step in a row that ends after a moment.
function firstAfter(row, moment, low = 0) {
  for (let high = row.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (row[middle].start + row[middle].duration < moment) low = middle + 1;
    else high = middle;
  }
  return low;
}

function drawRow(pen, row, y, scale) {
  // Of the steps that share a pixel, one is drawn.
  for (let i = firstAfter(row, view.from); i < row.length && row[i].start <= view.to; ) {
    const event = row[i];
    const x = Math.max((event.start - view.from) * scale, 0);
    const width = Math.max((Math.min(event.start + event.duration, view.to) - view.from) * scale - x, 1);
    pen.fillStyle = COLOURS[event.step];
    pen.fillRect(x, y, width, ROW - 1);
    if (width > 40) {
      pen.fillStyle = "#111";
      pen.fillText(title(event).slice(0, width / 6.2 - 1), x + 3, y + 9.5);
    }
    i = firstAfter(row, view.from + (x + width) / scale, i + 1);
  }
}

function draw() {
  view.queued = false;
  const [width, visible] = [scroller.clientWidth, Math.min(height + 4, Math.floor(innerHeight * 0.42) - 2)];
  canvas.style.height = `${visible}px`;
  scroller.lastElementChild.style.height = `${height + 4 - visible}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, visible * devicePixelRatio];
  const pen = canvas.getContext("2d");
  const [style, scale] = [getComputedStyle(document.body), width / (view.to - view.from)];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "10px monospace";
  for (const thread of threads) {
    const top = thread.top - scroller.scrollTop;
    if (top > visible + GAP || top < -ROW * MAX_DEPTH) continue;
    pen.fillStyle = style.color;
    pen.fillText(`thread "${thread.name}"`, 4, top - 5);
    thread.rows.slice(0, MAX_DEPTH).forEach((row, depth) => drawRow(pen, row, top + depth * ROW, scale));
  }
  pen.fillStyle = style.backgroundColor;
  pen.fillRect(0, 0, width, AXIS);
  pen.fillStyle = style.color;
  for (let x = 0; x < width; x += 150) pen.fillText(`| ${((view.from + x / scale) / 1e3).toFixed(scale > 0.1 ? 3 : 1)} ms`, x, 12);
  if (view.picked) {
    const { start, duration, thread, depth } = view.picked;
    [pen.strokeStyle, pen.lineWidth] = [style.color, 2];
    pen.strokeRect((start - view.from) * scale, thread.top - scroller.scrollTop + Math.min(depth, MAX_DEPTH) * ROW, duration * scale, ROW - 1);
  }
}

function show(from, to) {
  const span = Math.min(Math.max(to - from, 1), data.end);
  view.from = Math.min(Math.max(from, 0), data.end - span);
  view.to = view.from + span;
  if (!view.queued) view.queued = Boolean(requestAnimationFrame(draw));
}

// Zooms to a step, with what it is a part of around it.
function reveal(event) {
  view.picked = event;
  scroller.scrollTop = event.thread.top - GAP - AXIS;
  const margin = 4 * Math.max(event.duration, 100);
  show(event.start - margin, event.start + event.duration + margin);
}

const momentAt = (x) => view.from + (x / canvas.clientWidth) * (view.to - view.from);

function eventAt({ offsetX, offsetY }) {
  const y = offsetY + scroller.scrollTop;
  const thread = threads.findLast((thread) => thread.top <= y);
  const row = thread?.rows.slice(0, MAX_DEPTH)[Math.floor((y - thread.top) / ROW)] ?? [];
  const event = row[firstAfter(row, momentAt(offsetX - 1))];
  return event?.start <= momentAt(offsetX + 1) ? event : null;
}

let dragged = 0;
canvas.onpointerdown = () => (dragged = 0);
canvas.onpointermove = (pointer) => {
  if (pointer.buttons) {
    dragged += Math.abs(pointer.movementX);
    return show(momentAt(-pointer.movementX), momentAt(canvas.clientWidth - pointer.movementX));
  }
  const event = eventAt(pointer);
  if (event) document.getElementById("hover").textContent = `${title(event)}, ${time(event.duration)}: ${event.cause || `in ${event.of.name}`}${event.at && `, at ${event.at}`}`;
};
canvas.onclick = (pointer) => {
  const event = dragged < 4 && eventAt(pointer);
  if (!event) return;
  view.picked = event;
  explain(event.of, event);
  show(view.from, view.to);
};
canvas.ondblclick = () => show(0, data.end);
canvas.onwheel = (wheel) => {
  if (!wheel.ctrlKey && !wheel.metaKey) return;
  wheel.preventDefault();
  const [pivot, factor] = [momentAt(wheel.offsetX), Math.exp(wheel.deltaY / 300)];
  show(pivot - (pivot - view.from) * factor, pivot + (view.to - pivot) * factor);
};
scroller.onscroll = window.onresize = () => show(view.from, view.to);
draw();
