// The node's settings, live in both directions, and the form that shows them.

const SLIDE_PX = 10;

/** A value that is on its way to the node is shown until every answer about it has come. */
export class Settings {
  controls = [];
  #link;
  #sent = new Map();

  constructor(link) {
    this.#link = link;
    link.addEventListener("controls", ({ detail }) => {
      this.controls = detail.controls;
      this.#sent.clear();
    });
    link.addEventListener("answered", ({ detail: name }) => {
      const sent = this.#sent.get(name);
      if (sent && --sent.unanswered === 0) this.#sent.delete(name);
    });
  }

  get locked() {
    return !this.#link.status || this.#link.status.watching;
  }

  value(name) {
    return this.#sent.get(name)?.value ?? this.#link.status?.settings[name];
  }

  text({ name, step, unit }, value = this.value(name)) {
    if (value === undefined) return "";
    return step ? `${value} ${unit}`.trim() : value ? "on" : "off";
  }

  set(name, value) {
    if (this.locked) return;
    this.#sent.set(name, { value, unanswered: (this.#sent.get(name)?.unanswered ?? 0) + 1 });
    this.#link.send({ type: "set", name, value });
  }

  /** Move a number by some steps, or flip a switch. */
  nudge({ name, low, high, step }, steps) {
    const moved = Math.min(Math.max(this.value(name) + steps * step, low), high);
    this.set(name, step ? Number(moved.toFixed(4)) : !this.value(name));
  }

  restore() {
    this.#link.send({ type: "defaults" });
  }
}

/** Fill a fieldset. Returns the function that brings it up to date. */
export function showSettings(fieldset, settings) {
  let [built, rows] = [null, []];
  return function refresh() {
    if (built !== settings.controls) {
      rows = (built = settings.controls).map((control) => row(control, settings));
      fieldset.replaceChildren(...rows.map(({ element }) => element));
    }
    fieldset.disabled = settings.locked;
    rows.forEach(({ show }) => show());
  };
}

function row(control, settings) {
  const { name, label, low, high, step } = control;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const kind = step ? { type: "range", min: low, max: high, step } : { type: "checkbox" };
  const input = make("input", { name, id: `setting-${name}`, ...kind });
  const output = make("output");
  const restore = make("button", {
    type: "button",
    textContent: `default ${settings.text(control, control.default)}`,
    onclick: () => (settings.set(name, control.default), show()),
  });

  function show() {
    const value = settings.value(name);
    if (value === undefined) return;
    input[step ? "value" : "checked"] = value;
    output.value = step ? settings.text(control) : "";
    restore.disabled = value === control.default;
  }

  // A finger that lands on a slider may only want to scroll: it counts once it slides along it.
  let finger = null;
  input.onpointerdown = ({ pointerType, clientX: x, clientY: y }) => {
    finger = step && pointerType === "touch" ? { x, y } : null;
  };
  input.onpointermove = ({ clientX: x, clientY: y }) => {
    if (finger && Math.abs(x - finger.x) > SLIDE_PX + Math.abs(y - finger.y)) finger = null;
  };
  input.onkeydown = () => (finger = null);
  input.oninput = () => {
    if (!finger) settings.set(name, step ? input.valueAsNumber : input.checked);
    show();
  };

  const element = make("div");
  element.append(make("label", { textContent: label, htmlFor: input.id }), output, restore, input);
  return { element, show };
}
