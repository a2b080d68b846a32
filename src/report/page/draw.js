// Draws on canvases.

const LEFT = 66;
const RIGHT = 14;
const AXIS_HEIGHT = 22;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Maps between rows and the pixels across a canvas. */
function across(canvas, { from, to }) {
  const perRow = (canvas.clientWidth - LEFT - RIGHT) / (to - from);
  return {
    x: (row) => LEFT + (row - from) * perRow,
    row: (x) => clamp(from + (x - LEFT) / perRow, from, to),
  };
}

/** The values that an axis spans. A few wild ones are left outside, lest they flatten the rest. */
function valueRange(arrays, first, last) {
  const values = new Float64Array(arrays.length * (last - first + 1));
  let size = 0;
  for (const array of arrays) {
    for (let i = first; i <= last; i++) if (!Number.isNaN(array[i])) values[size++] = array[i];
  }
  if (size === 0) return null;
  const sorted = values.subarray(0, size).sort();
  const trim = Math.floor(size / 200);
  const [usualLow, usualHigh] = [sorted[trim], sorted[size - 1 - trim]];
  const reach = usualHigh - usualLow;
  const beyond = (distance) => reach > 0 && distance > 2 * reach;
  const low = beyond(usualLow - sorted[0]) ? usualLow - reach / 2 : sorted[0];
  const high = beyond(sorted[size - 1] - usualHigh) ? usualHigh + reach / 2 : sorted[size - 1];
  const flat = high - low <= 1e-14 * Math.abs(high);
  const margin = flat ? Math.abs(high) / 100 || 1 : 0.04 * (high - low);
  return { low: low - margin, high: high + margin };
}

class Painter {
  constructor(canvas, rows) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.bottom = this.height - AXIS_HEIGHT;
    this.rows = rows;
    this.x = across(canvas, rows).x;
    // One more point on each side, so that lines run to the edges.
    this.first = Math.max(0, pointAt(rows.from) - 1);
    this.last = Math.min(points - 1, pointAt(rows.to) + 1);
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.pen.textBaseline = "middle";
    this.pen.lineJoin = "round";
  }

  box(name, x, y, width, height, opacity = 1) {
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = colour(name);
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  /** Shades some rows, wide enough to be seen however few they are. */
  stretch(name, from, to, top, height, opacity) {
    const left = this.x(Math.max(from, this.rows.from));
    const right = this.x(Math.min(to, this.rows.to));
    if (right > left) this.box(name, left, top, Math.max(2, right - left), height, opacity);
  }

  text(text, x, y, align, room) {
    this.pen.fillStyle = colour("quiet");
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y, room);
  }

  timeAxis(top) {
    const count = Math.max(2, (this.width - LEFT - RIGHT) / 95);
    for (const { row, text } of ticksBetween(this.rows.from, this.rows.to, count)) {
      const x = Math.round(this.x(row + 0.5));
      const half = this.pen.measureText(text).width / 2;
      this.box("rule", x, top, 1, this.bottom - top + 3);
      this.text(text, Math.min(x, this.width - half - 3), this.bottom + 12, "center");
    }
  }

  /** Calls `draw` with the first and last point of each unbroken run that passes `test`. */
  runs(test, draw) {
    for (let start = this.first; start <= this.last; start++) {
      if (!test(start)) continue;
      let end = start;
      while (end < this.last && test(end + 1)) end++;
      draw(start, end);
      start = end;
    }
  }

  alarms(flags, top) {
    const shade = (name, flag, opacity) =>
      this.runs(
        (i) => flags[i] & flag,
        (start, end) => {
          const [from, to] = [start * rowsPerPoint, (end + 1) * rowsPerPoint];
          this.stretch(name, from, to, top, this.bottom - top, opacity);
          this.stretch(name, from, to, top, flag === CHANGED ? 9 : 4);
        },
      );
    shade("unlike", UNLIKE, 0.14);
    shade("changed", CHANGED, 0.25);
  }

  cuts(top) {
    this.pen.beginPath();
    for (let i = this.first; i <= this.last; i++) {
      const x = Math.round(this.x(i * rowsPerPoint)) + 0.5;
      if (!pointCuts[i] || i === 0 || x < LEFT || x > this.width - RIGHT) continue;
      this.pen.moveTo(x, top);
      this.pen.lineTo(x, this.bottom);
    }
    this.pen.setLineDash([3, 3]);
    this.stroke("quiet", 1);
    this.pen.setLineDash([]);
  }

  stroke(name, width) {
    this.pen.strokeStyle = colour(name);
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  /** A value axis from `top` to `bottom`, and the signal, the answer or both on it. */
  panel(top, bottom, signal, answer) {
    const arrays = [signal?.low, signal?.high, answer?.prediction, answer?.realised];
    const range = valueRange(arrays.filter(Boolean), this.first, this.last);
    const band = answer && valueRange([answer.low, answer.high], this.first, this.last);
    if (range && band) {
      // A wide band gets some room, but may not squeeze the lines.
      const room = (range.high - range.low) / 6;
      range.low = clamp(band.low, range.low - room, range.low);
      range.high = clamp(band.high, range.high, range.high + room);
    }
    if (!range) {
      this.text("nothing to show for these rows", this.width / 2, (top + bottom) / 2, "center");
      return null;
    }
    const height = bottom - top;
    const y = (value) =>
      bottom - height * clamp((value - range.low) / (range.high - range.low), -50, 50);
    const step = roundStep((range.high - range.low) / (height / 20));
    const lowest = Math.ceil(range.low / step);
    for (let i = 0; i <= Math.floor(range.high / step) - lowest; i++) {
      const value = (lowest + i) * step;
      this.box("rule", LEFT, Math.round(y(value)), this.width - LEFT - RIGHT, 1);
      this.text(rounded(value, step), LEFT - 8, y(value), "right", LEFT - 12);
    }
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(LEFT, top, this.width - LEFT - RIGHT, height);
    this.pen.clip();
    this.series(y, signal, answer);
    if (signal) this.outliers(signal, range, top, bottom);
    this.pen.restore();
    return range;
  }

  series(y, signal, answer) {
    const [least, most] = [(values) => Math.min(...values), (values) => Math.max(...values)];
    const middle = (i) => Math.min((i + 0.5) * rowsPerPoint, contents.rows - 0.5);
    const picked = (i) => pointRows[i] + 0.5;
    if (signal) {
      const low = this.pool(signal.low, middle, least);
      const high = this.pool(signal.high, middle, most);
      this.area("signal", y, low, high);
      this.stroke("signal", 1);
    }
    if (!answer) return;
    const pooled = (values) => this.pool(values, picked, mean);
    this.area("band", y, pooled(answer.low), pooled(answer.high));
    this.line("prediction", y, pooled(answer.prediction), 1.6);
    this.line("realised", y, pooled(answer.realised), 1);
  }

  /** Unbroken runs of [x, value]. Points that share a pixel or two are made one by `combine`. */
  pool(values, rowOf, combine) {
    const size = Math.ceil((1.5 * (this.last - this.first + 1)) / this.width);
    const runs = [[]];
    for (let start = this.first - (this.first % size); start <= this.last; start += size) {
      const end = Math.min(start + size, points);
      const known = values.subarray(start, end).filter(Number.isFinite);
      if (known.length) {
        runs.at(-1).push([this.x((rowOf(start) + rowOf(end - 1)) / 2), combine(known)]);
      } else if (runs.at(-1).length) {
        runs.push([]);
      }
    }
    return runs.filter((run) => run.length);
  }

  /** It starts a pixel early, so that a lone point shows. */
  trace(y, run) {
    this.pen.moveTo(run[0][0] - 1, y(run[0][1]));
    for (const [x, value] of run) this.pen.lineTo(x, y(value));
  }

  line(name, y, runs, width) {
    this.pen.beginPath();
    for (const run of runs) this.trace(y, run);
    this.stroke(name, width);
  }

  area(name, y, lowRuns, highRuns) {
    this.pen.beginPath();
    highRuns.forEach((run, i) => this.trace(y, [...run, ...(lowRuns[i] ?? []).reverse()]));
    this.pen.fillStyle = colour(name);
    this.pen.fill();
  }

  /** Arrowheads where the signal leaves the axis. */
  outliers(signal, range, top, bottom) {
    this.pen.beginPath();
    const arrow = (i, tip, base) => {
      const x = this.x((i + 0.5) * rowsPerPoint);
      this.pen.moveTo(x, tip);
      this.pen.lineTo(x - 4, base);
      this.pen.lineTo(x + 4, base);
    };
    for (let i = this.first; i <= this.last; i++) {
      if (signal.high[i] > range.high) arrow(i, top, top + 6);
      if (signal.low[i] < range.low) arrow(i, bottom, bottom - 6);
    }
    this.pen.fillStyle = colour("quiet");
    this.pen.fill();
  }
}

/** Returns the value ranges of the signal and of the answer. */
function drawChart(canvas, { signal, flags, answer }, split) {
  const top = 6;
  const painter = new Painter(canvas, view);
  painter.timeAxis(top);
  if (flags) painter.alarms(flags, top);
  painter.cuts(top);
  if (!split) {
    const range = painter.panel(top, painter.bottom, signal, answer);
    return { signal: range, answer: range };
  }
  const divide = top + 66;
  painter.box("quiet", LEFT, divide + 5, painter.width - LEFT - RIGHT, 1, 0.5);
  return {
    signal: painter.panel(top, divide, signal, null),
    answer: painter.panel(divide + 12, painter.bottom, null, answer),
  };
}

/** Every alarm of the whole log, with a frame round the rows in view. */
function drawOverview(canvas) {
  const painter = new Painter(canvas, { from: 0, to: allRows });
  painter.timeAxis(6);
  painter.text("Alarms", LEFT - 8, 14, "right");
  if (view.to - view.from < allRows) painter.stretch("prediction", view.from, view.to, 0, 46, 0.2);
  for (const { lasting, from, to } of alarms) {
    painter.stretch(lasting ? "unlike" : "changed", from, to, lasting ? 14 : 5, 8);
  }
}
