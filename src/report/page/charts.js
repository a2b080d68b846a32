// A card for each signal, with its chart. Only the cards on the screen are drawn.

const onScreen = new Set();
const cardOf = new Map();
const screenWatch = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      cardOf.get(target).setOnScreen(isIntersecting);
    }
  },
  { rootMargin: "200px" },
);

/** What tells a question from the others about its signal, such as "@16". */
function shortName({ name, signal }) {
  return signal && name.startsWith(`${signal.name}@`) ? name.slice(signal.name.length) : name;
}

function ratioClass(ratio) {
  if (ratio === null || Math.abs(ratio - 1) <= 0.02) return "";
  return ratio < 1 ? "good" : "poor";
}

const coverageClass = (share) => (share !== null && (share < 0.87 || share > 0.93) ? "poor" : "");

function skillText(question) {
  if (!question) return ["no question is about this signal"];
  const parts = [];
  const add = (className, figureText, words) =>
    parts.push(parts.length ? " · " : "", element("b", className, figureText), words);
  if (question.ratio !== null) {
    add(ratioClass(question.ratio), ratioText(question.ratio), " of persistence's error");
  }
  if (question.coverage !== null) {
    add(coverageClass(question.coverage), percent(question.coverage), " in the band");
  }
  if (question.evidence) add("", "", question.evidence);
  return parts.length ? parts : [question.error === 0 ? "constant" : "not scored"];
}

class Card {
  constructor(signal, asked) {
    this.signal = signal;
    this.questions = asked;
    this.canvas = element("canvas");
    this.canvas.width = 0;
    this.skill = element("span", "quiet");
    this.buttons = asked.map((question) => button(shortName(question), () => this.ask(question)));
    const name = element("h2", "", signal?.name ?? asked[0].name);
    const choice = element("span", "choice", ...(signal ? this.buttons : []));
    this.overlay = element("div", "overlay");
    this.overlay.hidden = true;
    const plot = element("div", "plot", this.canvas, this.overlay);
    const heading = element("div", "controls", name, this.skill, choice);
    this.root = element("article", "card", heading, plot);
    for (const owner of [this.root, signal, ...asked]) if (owner) cardOf.set(owner, this);
    this.ask(asked[asked.length >> 1]);
    followPointer(this.canvas, view, (event) => this.showReadout(event));
    screenWatch.observe(this.root);
  }

  ask(question) {
    this.question = question;
    this.split = Boolean(this.signal && question && !question.inSignalUnits);
    this.canvas.classList.toggle("split", this.split);
    for (const [i, one] of this.buttons.entries()) {
      one.setAttribute("aria-pressed", this.questions[i] === question);
    }
    this.skill.replaceChildren(...skillText(question));
    this.data = null;
    if (onScreen.has(this)) this.draw();
  }

  setOnScreen(shown) {
    if (shown) {
      onScreen.add(this);
      this.draw();
      return;
    }
    onScreen.delete(this);
    this.data = null;
    this.canvas.width = 0;
  }

  draw() {
    if (points === 0 || this.canvas.clientWidth === 0) return;
    const { signal, question } = this;
    this.data ??= { signal: signal?.read(), flags: signal?.alarms, answer: question?.read() };
    this.ranges = drawChart(this.canvas, this.data, this.split);
  }

  /** The cursor and the selection are an element, so that moving them draws nothing. */
  mark() {
    const rows = view.selection ?? (view.cursor === null ? null : [view.cursor, view.cursor]);
    this.overlay.hidden = !rows;
    if (!rows) return;
    const [left, right] = rows.map(across(this.canvas, view).x).sort((a, b) => a - b);
    Object.assign(this.overlay.style, { left: `${left}px`, width: `${right - left}px` });
  }

  showReadout(event) {
    if (!this.data) return;
    const point = pointAt(view.cursor);
    const { signal, flags, answer } = this.data;
    const line = (kind, label, range, ...arrays) => {
      const step = range ? (range.high - range.low) / 100 : 1;
      const texts = new Set(arrays.map((array) => rounded(array[point], step)));
      const values = element("b", "", [...texts].join(" to "));
      return element("div", "", values, element("i", kind), label);
    };
    const when = timed ? ` · ${timeText(pointTimes[point])}` : "";
    const lines = [element("div", "quiet", `Row ${rowText(pointRows[point])}${when}`)];
    if (signal) {
      const label = rowsPerPoint > 1 ? `signal, over ${whole(rowsPerPoint)} rows` : "signal";
      lines.push(line("signal", label, this.ranges.signal, signal.low, signal.high));
    }
    if (answer) {
      lines.push(
        line("prediction", "prediction", this.ranges.answer, answer.prediction),
        line("band", "90% band", this.ranges.answer, answer.low, answer.high),
        line("realised", "what followed", this.ranges.answer, answer.realised),
      );
    }
    if (flags?.[point] & CHANGED) lines.push(line("changed", "changed just now"));
    if (flags?.[point] & UNLIKE) lines.push(line("unlike", "unlike the reference"));
    placeReadout(event, lines);
  }
}

function placeReadout({ clientX, clientY }, lines) {
  const readout = byId("readout");
  readout.replaceChildren(...lines);
  readout.hidden = false;
  const left = clientX > innerWidth / 2 ? clientX - readout.offsetWidth - 16 : clientX + 16;
  const top = Math.min(clientY + 12, innerHeight - readout.offsetHeight - 8);
  Object.assign(readout.style, { left: `${left}px`, top: `${top}px` });
}

/** Lets a canvas that shows `rows` be hovered over, dragged across and scrolled on. */
function followPointer(canvas, rows, onHover) {
  const rowAt = (event) => across(canvas, rows).row(event.offsetX);
  const markAll = () => onScreen.forEach((card) => card.mark());
  let pressedAt = null;
  const leave = () => {
    pressedAt = view.cursor = view.selection = null;
    byId("readout").hidden = true;
    markAll();
  };
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pressedAt = { x: event.offsetX, row: rowAt(event) };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    view.cursor = rowAt(event);
    const dragged = pressedAt && Math.abs(event.offsetX - pressedAt.x) > 4;
    view.selection = dragged ? [pressedAt.row, view.cursor] : null;
    markAll();
    onHover(event);
  };
  canvas.onpointerup = () => {
    if (view.selection) view.show(Math.min(...view.selection), Math.max(...view.selection));
    leave();
  };
  canvas.onpointerleave = canvas.onpointercancel = leave;
  canvas.ondblclick = () => view.reset();
  canvas.onwheel = (event) => {
    // A plain scroll is left to move the page.
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(clamp(event.deltaY / 100, -0.4, 0.4));
      view.zoom(factor, clamp(rowAt(event), view.from, view.to));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan(event.deltaX / canvas.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
  };
}

/** Constant and empty signals, and those that nothing is asked about, come last. */
const isIdle = (card) => !card.questions.some(({ error, evidence }) => error > 0 || evidence);
const cards = [
  ...signals.map((signal) => new Card(signal, signal.questions)),
  ...questions.filter((question) => !question.signal).map((one) => new Card(null, [one])),
].sort((one, other) => isIdle(one) - isIdle(other));

function drawCharts() {
  const from = Math.floor(view.from);
  const to = Math.max(from + 1, Math.round(view.to));
  byId("in-view").textContent = points ? spanText(from, to) : "";
  if (points > 0 && !byId("charts").hidden) drawOverview(byId("overview"));
  for (const card of onScreen) card.draw();
}

/** A button for each horizon that several signals share. */
function addHorizonButtons() {
  const counts = new Map();
  for (const name of questions.map(shortName)) counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const [name] of [...counts].filter(([, count]) => count > 1).slice(0, 8)) {
    const choose = () => {
      for (const question of questions) {
        if (shortName(question) === name) cardOf.get(question).ask(question);
      }
    };
    byId("horizons").append(button(name, choose));
  }
}

function setUpCharts() {
  byId("cards").append(...cards.map((card) => card.root));
  addHorizonButtons();
  followPointer(byId("overview"), { from: 0, to: allRows }, () => {});
  byId("zoom-in").onclick = () => view.zoom(0.5);
  byId("zoom-out").onclick = () => view.zoom(2);
  byId("earlier").onclick = () => view.pan(-0.5);
  byId("later").onclick = () => view.pan(0.5);
  byId("reset").onclick = () => view.reset();
  view.onChange = drawCharts;
  addEventListener("resize", drawCharts);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
  if (rowsPerPoint > 1) {
    byId("thinning").textContent =
      `To keep this page small, a point stands for ${whole(rowsPerPoint)} rows: the signal's ` +
      "lowest and highest value in them, and the prediction, band and outcome of one of them. " +
      "The scores rest on every row.";
  }
}
