// The headset's buttons: a canvas that a controller's ray presses.

import { ACTIONS, act, isPossible } from "./actions.js";
import { COLOURS } from "./status.js";

const [WIDTH, ROW, GAP] = [900, 76, 8]; // pixels
const SETTINGS_A_PAGE = 3;
const LETTERS = ["qwertyuiop", "asdfghjkl-", "zxcvbnm,.'"];
const FILLS = { button: "#343b46", aimed: "#2563c9", danger: "#b3261e", back: "#1f242c" };

export class Panel {
  /** Of {label, press, x, y, width, height}, in pixels. One without `press` is only text. */
  cells = [];
  pixels = { width: WIDTH, height: 0 };
  /** Where the scene hangs it: a DOMMatrix for the middle of its top edge, and metres. */
  place = null;
  width = 0.8;
  /** The cells that a ray rests on, each as "x y". */
  aimed = [];
  #link;
  #settings;
  #page = () => this.#main();
  #task = "";

  constructor(link, settings) {
    this.#link = link;
    this.#settings = settings;
  }

  /** Lay the cells out anew. Returns a text that changes whenever the picture would. */
  update() {
    const rows = this.#page();
    this.cells = rows.flatMap((row, index) => {
      const unit = (WIDTH - GAP) / row.reduce((sum, { span = 1 }) => sum + span, 0);
      let x = GAP;
      return row.map((cell) => {
        const width = (cell.span ?? 1) * unit;
        x += width;
        return { ...cell, x: x - width, y: GAP + index * ROW, width: width - GAP, height: ROW - GAP };
      });
    });
    this.pixels.height = rows.length * ROW + GAP;
    return JSON.stringify([this.aimed, this.cells.map(({ label, press }) => [label, !press])]);
  }

  /** Where a ray, a DOMMatrix that points along -z, meets the panel: {distance, cell} or null. */
  hit(ray) {
    if (!this.place) return null;
    const { m41: x, m42: y, m43: z, m31, m32, m33 } = this.place.inverse().multiply(ray);
    const [distance, scale] = [z / m33, WIDTH / this.width];
    const [u, v] = [(x - distance * m31) * scale + WIDTH / 2, (distance * m32 - y) * scale];
    if (!(z > 0 && distance > 0 && u > 0 && u < WIDTH && v > 0 && v < this.pixels.height)) return null;
    const under = (c) => u >= c.x && u <= c.x + c.width && v >= c.y && v <= c.y + c.height;
    return { distance, cell: this.cells.find((cell) => cell.press && under(cell)) };
  }

  paint(canvas) {
    const context = Object.assign(canvas, this.pixels).getContext("2d");
    Object.assign(context, { font: "30px system-ui, sans-serif", fillStyle: FILLS.back });
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    context.fillRect(0, 0, canvas.width, canvas.height);
    for (const { label, press, text, danger, x, y, width, height } of this.cells) {
      const aimed = this.aimed.includes(`${x} ${y}`);
      context.fillStyle = FILLS[aimed ? "aimed" : danger ? "danger" : text ? "back" : "button"];
      context.fillRect(x, y, width, height);
      context.fillStyle = press || text ? COLOURS.plain : "#69727f";
      context.fillText(label, x + width / 2, y + height / 2, width - GAP);
    }
    return canvas;
  }

  #action(name) {
    const { status } = this.#link;
    const press = isPossible(name, status) ? () => act(name, this.#link) : null;
    return { label: ACTIONS[name].label(status), press, danger: name === "stop" };
  }

  #turnTo(label, page, possible = true) {
    return { label, press: possible ? () => (this.#page = page) : null };
  }

  /** Stop is in the same place on every page. */
  #main() {
    const { status } = this.#link;
    const editTask = () => {
      this.#task = status.episode.next_task;
      this.#page = () => this.#keyboard();
    };
    return [
      [
        this.#action("stop"),
        this.#action("enable"),
        { label: "Task", press: isPossible("episode", status) ? editTask : null },
        this.#turnTo("Settings", () => this.#settingsFrom(0), !this.#settings.locked),
      ],
      ["episode", "discard", "undo", "reset"].map((name) => this.#action(name)),
    ];
  }

  #settingsFrom(first) {
    const settings = this.#settings;
    const next = first + SETTINGS_A_PAGE < settings.controls.length ? first + SETTINGS_A_PAGE : 0;
    return [
      [
        this.#action("stop"),
        { label: "Defaults", press: () => settings.restore() },
        this.#turnTo("More", () => this.#settingsFrom(next)),
        this.#turnTo("Back", () => this.#main()),
      ],
      ...settings.controls.slice(first, first + SETTINGS_A_PAGE).map((control) => [
        { label: control.label, text: true, span: 6 },
        { label: "−", press: () => settings.nudge(control, -1) },
        { label: settings.text(control), text: true, span: 2 },
        { label: "+", press: () => settings.nudge(control, 1) },
      ]),
    ];
  }

  #keyboard() {
    const type = (letter) => () => (this.#task += this.#task ? letter : letter.toUpperCase());
    const done = () => {
      this.#link.send({ type: "task", text: this.#task.trim() });
      this.#page = () => this.#main();
    };
    return [
      [this.#action("stop"), { label: `${this.#task.slice(-40)}|`, text: true, span: 3 }],
      ...LETTERS.map((row) => Array.from(row, (label) => ({ label, press: type(label) }))),
      [
        { label: "Clear", press: () => (this.#task = "") },
        { label: "Space", press: type(" "), span: 2 },
        { label: "Delete", press: () => (this.#task = this.#task.slice(0, -1)) },
        { label: "Done", press: done },
      ],
    ];
  }
}
