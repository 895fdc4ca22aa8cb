// A WebXR session: each frame's poses and buttons go out before anything is drawn.

import { Scene } from "./scene.js";

const PULSE_MS = 40;

/** `mode` is immersive-vr or immersive-ar. Resolves when the session has ended. */
export async function runHeadset(mode, link, cameras) {
  const session = await navigator.xr.requestSession(mode);
  const ended = new Promise((resolve) => session.addEventListener("end", resolve));
  const pause = () => link.send({ type: "pause" });
  const vibrate = ({ detail }) => {
    for (const { handedness, gamepad } of session.inputSources) {
      if (detail[handedness]) pulse(gamepad, detail[handedness]);
    }
  };
  try {
    const options = { xrCompatible: true, antialias: false };
    const gl = document.createElement("canvas").getContext("webgl2", options);
    if (!gl) throw new Error("this browser has no WebGL2");
    const scene = new Scene(gl, link, cameras, mode === "immersive-ar");
    const layer = new XRWebGLLayer(session, gl);
    session.updateRenderState({ baseLayer: layer });
    const space = await session.requestReferenceSpace("local");
    let epoch = 0;
    space.addEventListener("reset", () => {
      epoch += 1;
      scene.recentre();
    });
    // A hidden session gets no more frames, so the node must be told from here.
    session.addEventListener("visibilitychange", () => {
      if (session.visibilityState !== "visible") pause();
    });
    link.addEventListener("pulses", vibrate);

    session.requestAnimationFrame(function onFrame(_, frame) {
      session.requestAnimationFrame(onFrame);
      const viewer = frame.getViewerPose(space);
      const [hands, grips] = [{}, []];
      for (const { handedness, gamepad, gripSpace, hand } of session.inputSources) {
        if (!gamepad || !gripSpace || hand || gamepad.buttons.length < 2) continue;
        const grip = frame.getPose(gripSpace, space);
        hands[handedness] = readHand(grip, gamepad);
        if (grip) grips.push(grip);
      }
      if (session.visibilityState === "visible") {
        link.sendFrame({ epoch, head: readPose(viewer), hands });
      }
      if (viewer) scene.draw(layer, viewer, grips);
    });
    await ended;
  } catch (error) {
    await session.end();
    throw error;
  } finally {
    link.removeEventListener("pulses", vibrate);
    pause();
  }
}

function readHand(grip, gamepad) {
  return {
    pose: readPose(grip),
    estimated: Boolean(grip?.emulatedPosition),
    buttons: Array.from(gamepad.buttons, (button) => button?.value ?? 0).slice(0, 8),
    axes: Array.from(gamepad.axes, (axis) => axis ?? 0).slice(0, 4),
  };
}

function readPose(pose) {
  if (!pose) return null;
  const { position: p, orientation: q } = pose.transform;
  return [p.x, p.y, p.z, q.x, q.y, q.z, q.w];
}

/** Meta's browser has the first form, and Chromium the second. */
function pulse(gamepad, strength) {
  const actuator = gamepad?.hapticActuators?.[0];
  if (actuator?.pulse) actuator.pulse(strength, PULSE_MS);
  else {
    const effect = { duration: PULSE_MS, strongMagnitude: strength, weakMagnitude: strength };
    gamepad?.vibrationActuator?.playEffect("dual-rumble", effect);
  }
}
