// The keys. They drive wherever the focus is, but for a text field, and never press a control.

import { Presses, act } from "./actions.js";

const KEYS = /^(Key[WASDRFQECVHBYUN]|Arrow.*|Space|Shift.*|Digit[12])$/;
const BINDINGS = {
  KeyB: { press: "episode" },
  KeyY: { hold: "discard" },
  KeyU: { hold: "undo" },
  KeyN: { press: "reset" },
};

export class Keyboard {
  name = "keyboard";
  #down = new Set();
  #tapped = new Set(); // a press that is over before the next frame still counts
  #presses;

  constructor(link, hand) {
    this.#presses = new Presses(BINDINGS, link);
    const typing = ({ target }) => target.type === "text";
    addEventListener("keydown", (event) => {
      const { code, repeat } = event;
      if (code === "Escape") return act("stop", link);
      if (event.ctrlKey || event.metaKey || event.altKey) return this.#down.clear();
      if (typing(event)) return;
      if (code === "Enter" && event.shiftKey) {
        event.preventDefault();
        if (!repeat) act("enable", link);
      } else if (KEYS.test(code)) {
        event.preventDefault();
        if (!repeat) [this.#down, this.#tapped].forEach((set) => set.add(code));
        if (code.startsWith("Digit")) hand.changeSide(code === "Digit1" ? "left" : "right");
      }
    }, true);
    addEventListener("keyup", (event) => {
      if (KEYS.test(event.code) && !typing(event)) event.preventDefault();
      this.#down.delete(event.code);
    }, true);
    addEventListener("blur", () => this.#down.clear()); // its key-up would go elsewhere
  }

  read(intent) {
    const codes = new Set([...this.#down, ...this.#tapped]);
    this.#tapped.clear();
    const axis = (plus, minus) => codes.has(plus) - codes.has(minus);
    intent.add("move", [axis("KeyD", "KeyA"), axis("KeyR", "KeyF"), axis("KeyS", "KeyW")]);
    intent.add("turn", [axis("ArrowUp", "ArrowDown"), axis("KeyQ", "KeyE"), axis("ArrowLeft", "ArrowRight")]);
    intent.jaw += axis("KeyC", "KeyV");
    intent.grip ||= codes.has("Space");
    intent.fine ||= codes.has("ShiftLeft") || codes.has("ShiftRight");
    intent.home ||= codes.has("KeyH");
    this.#presses.update((code) => codes.has(code));
    return codes.size > 0;
  }
}
