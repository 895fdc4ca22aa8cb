// Mouse and keyboard as a controller: it sends the same frames as a headset, while `pad` has focus.

const FRAME_MS = 14;
const SPEED = 0.12; // m/s
const TURN_SPEED = 1.0; // rad/s
const TRIGGER_SPEED = 1.5; // of its travel, per second
const METRES_PER_PIXEL = 0.0006;
const METRES_PER_WHEEL = 0.0001;
const KEYS = /^(Key[WASDRFQECVHBY]|Arrow.*|Space|Shift.*|Digit[12])$/;

export function runDesktop(pad, link) {
  const down = new Set();
  const tapped = new Set(); // a press that is over before the next frame still counts
  const triggers = { left: 0, right: 0 };
  let [position, rotation] = [[0, 0, 0], [0, 0, 0, 1]];
  let side = "right";
  let last = performance.now();

  const press = (code) => [down, tapped].forEach((set) => set.add(code));
  const isDown = (...codes) => Number(codes.some((code) => down.has(code) || tapped.has(code)));
  const axis = (plus, minus) => isDown(plus) - isDown(minus);
  const shift = (...by) => (position = position.map((value, i) => value + by[i]));

  pad.onkeydown = (event) => {
    if (!KEYS.test(event.code) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.code);
    side = { Digit1: "left", Digit2: "right" }[event.code] ?? side;
  };
  pad.onkeyup = (event) => down.delete(event.code);
  pad.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pad.focus();
    sendFrame(); // with the grip open, in case it is the first
    pad.setPointerCapture(event.pointerId);
    press("Pointer");
  };
  pad.onlostpointercapture = () => down.delete("Pointer");
  pad.onpointermove = ({ movementX: x, movementY: y }) => {
    if (down.has("Pointer")) shift(x * METRES_PER_PIXEL, 0, y * METRES_PER_PIXEL);
  };
  pad.onwheel = (event) => {
    if (!isDown("Pointer", "Space")) return;
    event.preventDefault();
    shift(0, -(event.deltaY || event.deltaX) * METRES_PER_WHEEL, 0); // Shift turns y into x
  };
  pad.onblur = () => {
    down.clear();
    link.send({ type: "pause" });
  };

  function sendFrame() {
    const now = performance.now();
    const dt = Math.min(now - last, 100) / 1000;
    last = now;
    const moves = [axis("KeyD", "KeyA"), axis("KeyR", "KeyF"), axis("KeyS", "KeyW")];
    const turns = [axis("ArrowUp", "ArrowDown"), axis("KeyQ", "KeyE"), axis("ArrowLeft", "ArrowRight")];
    shift(...moves.map((move) => move * SPEED * dt));
    rotation = turned(rotation, turns.map((turn) => turn * TURN_SPEED * dt));
    const pull = triggers[side] + axis("KeyC", "KeyV") * TRIGGER_SPEED * dt;
    triggers[side] = Math.min(Math.max(pull, 0), 1);
    const hand = (name, upperKey) => {
      const own = (...codes) => (name === side ? isDown(...codes) : 0);
      const precise = own("ShiftLeft", "ShiftRight");
      return {
        pose: [...position, ...rotation],
        estimated: false,
        buttons: [triggers[name], own("Pointer", "Space"), 0, own("KeyH"), precise, isDown(upperKey)],
        axes: [],
      };
    };
    const hands = { left: hand("left", "KeyY"), right: hand("right", "KeyB") };
    link.sendFrame({ epoch: 0, desktop: true, head: [0, 0, 0, 0, 0, 0, 1], hands });
    tapped.clear();
  }

  setInterval(() => {
    if (document.activeElement === pad && document.hasFocus() && !document.hidden) sendFrame();
  }, FRAME_MS);
}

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
