// A mouse or fingers on the page's pads, and on the buttons that act while they are held.

import { Intent } from "./hand.js";

const METRES = 0.0006; // for each pixel
const RADIANS = 0.008;
const METRES_PER_WHEEL = 0.0001;

/** By `data-pad`: what a drag of x pixels to the right and y down adds to an intent. */
const PADS = {
  level: (x, y) => ["shift", [x * METRES, 0, y * METRES]],
  height: (_, y) => ["shift", [0, -y * METRES, 0]],
  tilt: (x, y) => ["twist", [-y * RADIANS, -x * RADIANS, 0]],
  roll: (x) => ["twist", [0, 0, -x * RADIANS]],
};
/** By `data-hold`. */
const HOLDS = { open: { jaw: -1 }, close: { jaw: 1 }, home: { home: true } };

export class Pointers {
  name = "keyboard";
  #held = new Map();
  #tapped = new Set();
  #dragged = new Intent();
  #used = false;
  #driving = false; // otherwise the wheel scrolls the page
  #fine;

  /** `fine` is a checkbox. */
  constructor(root, fine) {
    this.#fine = fine;
    addEventListener("pointerdown", ({ pointerType }) => {
      this.name = pointerType === "mouse" ? "keyboard" : "touch";
      this.#used = true;
    }, true);
    addEventListener("blur", () => this.#held.clear());
    for (const element of root.querySelectorAll("[data-pad], [data-hold]")) this.#bind(element);
  }

  read(intent) {
    for (const element of new Set([...this.#tapped, ...this.#elements()])) {
      Object.assign(intent, HOLDS[element.dataset.hold] ?? { grip: true });
    }
    for (const name of ["shift", "twist"]) intent.add(name, this.#dragged[name]);
    intent.fine ||= this.#fine.checked;
    this.#driving = intent.grip;
    const used = this.#used;
    [this.#dragged, this.#used] = [new Intent(), false];
    this.#tapped.clear();
    return used;
  }

  #elements() {
    return Array.from(this.#held.values(), ({ element }) => element);
  }

  #bind(element) {
    const pad = PADS[element.dataset.pad];
    element.onpointerdown = ({ button, pointerId, clientX: x, clientY: y }) => {
      if (button !== 0) return;
      document.activeElement?.blur(); // or the keys would go on into the task
      element.setPointerCapture(pointerId);
      this.#held.set(pointerId, { element, x, y });
      this.#tapped.add(element);
    };
    element.onpointermove = ({ pointerId, clientX: x, clientY: y }) => {
      const last = this.#held.get(pointerId);
      if (!last || !pad) return;
      this.#dragged.add(...pad(x - last.x, y - last.y));
      Object.assign(last, { x, y });
    };
    element.onlostpointercapture = ({ pointerId }) => this.#held.delete(pointerId);
    element.oncontextmenu = (event) => event.preventDefault(); // a long touch asks for one
    element.onclick = ({ detail }) => detail || this.#tapped.add(element); // by Enter
    element.onwheel = (event) => {
      if (!pad || !this.#driving) return;
      event.preventDefault();
      const pixels = event.deltaY || event.deltaX; // Shift turns y into x
      this.#dragged.add("shift", [0, -pixels * METRES_PER_WHEEL, 0]);
    };
  }
}
