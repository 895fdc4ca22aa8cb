// What the operator is told, the same on the page and in the headset.

export const COLOURS = {
  plain: "#e8eaed", good: "#6fdc8c", alarm: "#ffc24b", recording: "#ff5c52", faint: "#9aa4b2",
};

/** A list of [text, colour]. `advice` is in the words of the device in use. */
export function statusLines(link, { advice }, remark = "") {
  const { status } = link;
  if (!status) return [[link.problem, COLOURS.alarm]];
  const lines = [];
  if (status.watching) lines.push(["Watching: another page is operating", COLOURS.alarm]);
  for (const arm of status.arms) {
    const name = status.arms.length > 1 ? `${arm.name}: ` : "";
    const next = (!status.watching || arm.advice === "enable") && advice[arm.advice];
    const colour = arm.alarm ? COLOURS.alarm : arm.clutch === "free" ? COLOURS.plain : COLOURS.good;
    lines.push([`${name}${arm.situation}${next ? `. ${next}` : ""}`, colour]);
    if (arm.contact) lines.push([`${name}${arm.contact}`, COLOURS.alarm]);
  }
  const { state, number, kept, task, error } = status.episode;
  if (error) lines.push([`${kept} kept. Not recording: ${error}`, COLOURS.alarm]);
  else if (state === "recording") {
    lines.push([`● ${kept} kept. Recording episode ${number}: ${task || "no task"}`, COLOURS.recording]);
  } else if (state) lines.push([`${kept} kept. ${advice.record} episode ${number}`, COLOURS.faint]);
  for (const text of [link.refusal, status.notice, remark]) if (text) lines.push([text, COLOURS.alarm]);
  if (link.roundTripMs !== null) {
    lines.push([`Round trip ${link.roundTripMs.toFixed(0)} ms`, COLOURS.faint]);
  }
  return lines;
}

export function showStatus(element, lines) {
  element.replaceChildren(...lines.map(([text, colour]) => {
    const line = document.createElement("div");
    line.textContent = text;
    line.style.color = colour;
    return line;
  }));
}

const FONT_PX = 34;
const LINE_PX = 46;
const MARGIN_PX = 20;

/** Paint lines on a canvas, wrapped to its width. Its height is made to fit. */
export function paintLines(canvas, lines) {
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const font = `${FONT_PX}px system-ui, sans-serif`;
  context.font = font;
  const rows = lines.flatMap(([text, colour]) =>
    wrap(context, text, canvas.width - 2 * MARGIN_PX).map((row) => [row, colour]));
  canvas.height = rows.length * LINE_PX + 2 * MARGIN_PX;
  Object.assign(context, { font, textBaseline: "middle", fillStyle: "#1f242c" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  rows.forEach(([text, colour], row) => {
    context.fillStyle = colour;
    context.fillText(text, MARGIN_PX, MARGIN_PX + (row + 0.5) * LINE_PX);
  });
}

function wrap(context, text, width) {
  const rows = [];
  for (const word of text.slice(0, 240).split(/\s+/)) {
    const longer = `${rows.at(-1)} ${word}`;
    if (rows.length && context.measureText(longer).width <= width) rows[rows.length - 1] = longer;
    else rows.push(word);
  }
  return rows;
}
