// Numbers and times as text, and elements that hold text. Nothing here is ever parsed as HTML.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(text, onClick) {
  const made = element("button", "", text);
  made.addEventListener("click", onClick);
  return made;
}

const NO_FIGURE = "–";
const whole = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const figure = (value, write) => (Number.isFinite(value) ? write(value) : NO_FIGURE);
const ratioText = (ratio) => figure(ratio, (value) => value.toFixed(2));
const percent = (share) => figure(share, (value) => `${(100 * value).toFixed(1)}%`);
const rowText = (row) => whole(row + contents.firstRow);

/** A value with just the digits that tell it from one `step` away. */
function rounded(value, step) {
  if (!Number.isFinite(value)) return NO_FIGURE;
  if (Math.abs(value) < step / 2) return "0";
  const magnitude = Math.floor(Math.log10(Math.abs(value)));
  const digits = clamp(magnitude - Math.floor(Math.log10(step) + 1e-9) + 1, 1, 15);
  const short = Number(value.toPrecision(digits));
  const plain = magnitude >= -4 && magnitude < Math.max(6, digits);
  return (plain ? String(short) : short.toExponential()).replace(/^-/, "−");
}

/** The least of 1, 2 and 5 times a power of ten that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * (1 - 1e-9));
}

const DAY = 86400;
const timeResolution = (() => {
  const gaps = pointTimes.map((time, i) => time - pointTimes[i - 1]).filter((gap) => gap > 0);
  return gaps.length ? gaps.sort()[gaps.length >> 1] / rowsPerPoint : 1;
})();

/** Such as 2024-05-01T12:30:00.000, by the log's own clock. */
const isoTime = (time) => new Date(Math.round(1000 * time)).toJSON()?.slice(0, -1) ?? "";

function timeText(time) {
  if (!Number.isFinite(time)) return NO_FIGURE;
  if (!contents.dated) return `${rounded(time, Math.min(1, timeResolution * 1.2))} s`;
  const length = timeResolution < 0.9 ? 23 : timeResolution < 50 ? 19 : 16;
  return isoTime(time).slice(0, length).replace("T", " ");
}

/** The rows from `from` up to `to`, with their times when there is a clock. */
function spanText(from, to) {
  const rows = `Rows ${rowText(from)} to ${rowText(to - 1)}`;
  if (!timed) return rows;
  const [first, last] = [from, to - 1].map((row) => timeText(pointTimes[pointAt(row)]));
  return `${rows} · ${rowsPerPoint > 1 ? "about " : ""}${first} to ${last}`;
}
