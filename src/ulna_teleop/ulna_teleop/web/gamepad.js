// A gamepad in the browser's standard layout. Buttons are named as on an Xbox pad.

import { Presses } from "./actions.js";

const [A, B, X, Y, LB, RB, LT, RT, BACK, START, LEFT_STICK, RIGHT_STICK, UP, DOWN, LEFT, RIGHT] =
  Array(16).keys();
const BINDINGS = {
  [B]: { press: "stop" },
  [START]: { press: "enable" },
  [A]: { press: "episode" },
  [Y]: { hold: "discard" },
  [X]: { hold: "undo" },
  [BACK]: { press: "reset" },
};
const DEAD_ZONE = 0.15;
const PULSE_MS = 40;

export class Joypad {
  name = "gamepad";
  /** Why a pad that is plugged in moves nothing, or "". */
  problem = "";
  #pad;
  #presses;
  #hand;
  #armed = false;
  #changing = false;

  constructor(link, hand) {
    this.#presses = new Presses(BINDINGS, link);
    this.#hand = hand;
    link.addEventListener("pulses", ({ detail }) => {
      if (hand.device === this.name && detail[hand.side]) pulse(this.#pad, detail[hand.side]);
    });
  }

  read(intent) {
    const pads = navigator.getGamepads?.().filter((pad) => pad?.connected) ?? [];
    // In any other layout, nobody knows which button would stop the arm.
    const pad = (this.#pad = pads.find(({ mapping }) => mapping === "standard"));
    if (pad) this.problem = document.hasFocus() ? "" : "Click this page to drive with the gamepad";
    else this.problem = pads.length ? "The browser does not know this gamepad's layout" : "";
    if (!pad) return (this.#armed = false);
    const value = (button) => shaped(pad.buttons[button]?.value ?? 0);
    const down = (button) => value(button) > 0.25;
    const [x, z, turn, height] = [0, 1, 2, 3].map((axis) => shaped(pad.axes[axis] ?? 0));
    const used = [x, z, turn, height].some(Boolean) || pad.buttons.some((_, i) => value(i));
    // A browser shows a pad at its first press. That, or a stick that is stuck, moves nothing.
    // Stop alone works then, and while another window has the focus.
    this.#armed = document.hasFocus() && (this.#armed || !used);
    this.#presses.update((button) => down(button) && (this.#armed || Number(button) === B));
    if (!this.#armed) return used;
    intent.add("move", [x, -height, z]);
    intent.add("turn", [value(UP) - value(DOWN), -turn, value(LEFT) - value(RIGHT)]);
    intent.jaw += value(RT) - value(LT);
    intent.grip ||= down(RB);
    intent.fine ||= down(LB);
    intent.home ||= down(LEFT_STICK);
    if (down(RIGHT_STICK) && !this.#changing) this.#hand.changeSide();
    this.#changing = down(RIGHT_STICK);
    return used;
  }
}

/** Nothing near the centre, and fine just beyond it. */
function shaped(value) {
  const beyond = Math.max(Math.abs(value) - DEAD_ZONE, 0) / (1 - DEAD_ZONE);
  return Math.sign(value) * beyond ** 2;
}

/** Vibrate a gamepad or a headset's controller. Meta's browser has the first form. */
export function pulse(gamepad, strength) {
  const actuator = gamepad?.hapticActuators?.[0];
  if (actuator?.pulse) actuator.pulse(strength, PULSE_MS);
  else {
    const effect = { duration: PULSE_MS, strongMagnitude: strength, weakMagnitude: strength };
    gamepad?.vibrationActuator?.playEffect("dual-rumble", effect);
  }
}
