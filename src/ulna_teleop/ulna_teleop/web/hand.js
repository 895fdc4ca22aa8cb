// A hand for devices that track none. They say what they intend; it sends a headset's frames.

const FRAME_MS = 14;
const SPEED = 0.12; // m/s
const TURN_SPEED = 1.0; // rad/s
const LINGER_MS = 600; // the arm is kept between two taps, and has time to arrive

/** Vectors are in WebXR's axes: x right, y up, z towards the operator. */
export class Intent {
  /** Speeds, from -1 to 1. `jaw` closes. */
  move = [0, 0, 0];
  turn = [0, 0, 0];
  jaw = 0;
  /** Metres and radians that were dragged since the last frame. */
  shift = [0, 0, 0];
  twist = [0, 0, 0];
  /** Keep the arm, though nothing moves it. */
  grip = false;
  fine = false;
  home = false;

  add(name, vector) {
    this[name] = this[name].map((value, i) => value + vector[i]);
  }

  get drives() {
    const numbers = [this.jaw, ...this.move, ...this.turn, ...this.shift, ...this.twist];
    return this.grip || numbers.some(Boolean);
  }
}

/** A device has a `name`, and `read(intent)`, which adds to it and returns whether it is in use. */
export class VirtualHand {
  devices = [];
  /** The name of the one that was last used. */
  device = matchMedia("(pointer: coarse)").matches ? "touch" : "keyboard";
  side = "right";
  /** The camera whose picture the motion is relative to. */
  view = "";
  suspended = false;
  #link;
  #position = [0, 0, 0];
  #rotation = [0, 0, 0, 1];
  #gripping = false;
  #drivenAt = -Infinity;
  #usedAt = -Infinity;
  #frameAt = 0;
  #sentAt = 0;

  constructor(link) {
    this.#link = link;
    setInterval(() => this.suspended || document.hidden || this.#step(), FRAME_MS);
  }

  changeSide(side = this.side === "left" ? "right" : "left") {
    if (!this.#gripping) this.side = side;
  }

  #step() {
    const now = performance.now();
    const dt = Math.min(now - this.#frameAt, 100) / 1000;
    this.#frameAt = now;
    const intent = new Intent();
    for (const device of this.devices) if (device.read(intent)) this.device = device.name;

    const clutches = this.#link.status?.arms.map((arm) => arm.clutch) ?? [];
    const ours = !this.#link.status?.watching;
    const starting = intent.home || (intent.drives && !this.#gripping);
    if (intent.drives) this.#drivenAt = now;
    if (intent.drives || intent.home || (ours && clutches.includes("homing"))) this.#usedAt = now;
    if (now - this.#usedAt > 2 * LINGER_MS && !this.#gripping) return; // idle pages are silent

    // The node counts a press only after it has seen the button up, and a drag from there on.
    if (starting && !this.#gripping) this.#send(new Intent());
    const lingering = now - this.#drivenAt < LINGER_MS && !clutches.includes("holding");
    this.#gripping = intent.drives || (this.#gripping && lingering && !this.#blocked());
    if (starting && this.#gripping) this.#send(new Intent());

    const step = (speeds, dragged, most) => speeds.map((v, i) => clamp(v) * most * dt + dragged[i]);
    const shift = step(intent.move, intent.shift, SPEED);
    this.#position = this.#position.map((value, i) => value + shift[i]);
    this.#rotation = turned(this.#rotation, step(intent.turn, intent.twist, TURN_SPEED));
    this.#send(intent);
  }

  #blocked() {
    return this.#link.status?.arms.every((arm) => arm.alarm) ?? true;
  }

  #send({ jaw, fine, home }) {
    const hand = (own) => ({
      pose: [...this.#position, ...this.#rotation],
      estimated: false,
      buttons: [0, this.#gripping, 0, home, fine && !home, 0].map((down) => Number(own && down)),
      axes: [],
      jaw: own ? clamp(jaw) : 0,
    });
    const hands = { left: hand(this.side === "left"), right: hand(this.side === "right") };
    const t = (this.#sentAt = Math.max(performance.now(), this.#sentAt + 0.01));
    const head = [0, 0, 0, 0, 0, 0, 1];
    this.#link.sendFrame({ t, epoch: 0, desktop: true, view: this.view, head, hands });
  }
}

const clamp = (value) => Math.min(Math.max(value, -1), 1);

/** A quaternion after a small turn about the room's axes. */
function turned([x, y, z, w], turn) {
  const [a, b, c] = turn.map((angle) => angle / 2);
  const next = [
    x + a * w + b * z - c * y,
    y - a * z + b * w + c * x,
    z + a * y - b * x + c * w,
    w - a * x - b * y - c * z,
  ];
  const norm = Math.hypot(...next);
  return next.map((part) => part / norm);
}
