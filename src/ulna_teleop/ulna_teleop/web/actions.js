// What an operator can ask for, on any device, and what each device calls it.

/** By name: its label for a status, whether it can be done now, and the call that it sends. */
export const ACTIONS = {
  stop: { label: () => "Stop", call: () => "stop", anyPage: true },
  enable: { label: () => "Enable", call: () => "enable", anyPage: true },
  episode: {
    label: (status) => (recording(status) ? "Keep" : "Record"),
    call: (status) => (recording(status) ? "keep_episode" : "start_episode"),
    possible: ({ episode }) => episode.state,
  },
  discard: { label: () => "Discard", call: () => "discard_episode", possible: recording },
  undo: {
    label: () => "Undo last",
    call: () => "undo_episode",
    possible: (status) => !recording(status) && status.episode.kept > 0,
  },
  reset: {
    label: () => "Reset scene",
    call: () => "reset",
    possible: (status) => status.simulated && !recording(status),
  },
};

function recording(status) {
  return status?.episode.state === "recording";
}

export function isPossible(name, status) {
  const { anyPage, possible = () => true } = ACTIONS[name];
  return Boolean(status && (anyPage || !status.watching) && possible(status));
}

/** It is sent even if it seems impossible, so that the node can say why. */
export function act(name, link) {
  link.send({ type: "call", name: ACTIONS[name].call(link.status) });
}

export const HOLD_MS = 1000;

/** Turns buttons that are polled into actions. `bindings` is of {press, tap, hold} by button. */
export class Presses {
  #since = new Map();

  constructor(bindings, link) {
    Object.assign(this, { bindings, link });
  }

  /** A tap is a press that ends before it has become a hold. */
  update(isDown) {
    const now = performance.now();
    for (const [button, { press, tap, hold }] of Object.entries(this.bindings)) {
      const since = this.#since.get(button);
      let action;
      if (!isDown(button)) {
        this.#since.delete(button);
        if (since < Infinity) action = tap;
      } else if (since === undefined) {
        this.#since.set(button, now);
        action = press;
      } else if (now - since > HOLD_MS) {
        this.#since.set(button, Infinity);
        action = hold;
      }
      if (action) act(action, this.link);
    }
  }
}

/** By device: `advice` ends a status line, and `help` is the table of controls. */
export const WORDS = {
  headset: {
    title: "Headset",
    advice: {
      take: "Squeeze a grip to take the arm",
      retake: "Squeeze again",
      trigger: "Pull the trigger to take the gripper",
      enable: "Point at Enable and click the trigger",
      record: "B starts",
    },
    help: {
      "Move and turn": "hold the grip, and move your hand",
      Gripper: "trigger",
      "Fine moves": "hold A or X",
      Home: "click the stick",
      Stop: "tap Y",
      "Record, keep": "B",
      Discard: "hold Y for a second",
      "Enable, undo, task, settings": "point at the panel, and click the trigger",
      "Calibrate your wrist": "hold A or X, click the stick",
    },
  },
  keyboard: {
    title: "Mouse and keyboard",
    advice: {
      take: "Drag the pad, or press W A S D",
      retake: "Let go, and press again",
      enable: "Press Enable, or Shift+Enter",
      record: "B starts",
    },
    help: {
      Move: "drag, or W A S D; the wheel, or R F, for height",
      Turn: "↑ ↓ tilt, ← → roll, Q E turn",
      Gripper: "C closes, V opens",
      "Fine moves; keep the arm": "hold Shift; hold Space",
      "Home; change arms": "H; 1 and 2",
      "Stop; enable": "Esc; Shift+Enter",
      "Record, keep; discard": "B; hold Y",
      "Undo; reset the scene": "hold U; N",
    },
  },
  touch: {
    title: "Touch",
    advice: {
      take: "Drag a finger on the pad",
      retake: "Lift your finger, and touch again",
      enable: "Tap Enable",
      record: "Record starts",
    },
    help: {
      Move: "drag on the pad, and on Height",
      Turn: "drag on Tilt and turn, and on Roll",
      Gripper: "hold Open or Close",
    },
  },
  gamepad: {
    title: "Gamepad",
    advice: {
      take: "Push the left stick",
      retake: "Centre the sticks, and push again",
      enable: "Press Start",
      record: "A starts",
    },
    help: {
      Move: "left stick; right stick up and down for height",
      Turn: "d-pad tilts and rolls; right stick sideways turns",
      Gripper: "right trigger closes, left opens",
      "Fine moves; keep the arm": "hold LB; hold RB",
      "Home; change arms": "click the left stick; the right",
      "Stop; enable": "B; Start",
      "Record, keep; discard": "A; hold Y",
      "Undo; reset the scene": "hold X; Back",
    },
  },
};
