// A WebXR session: each frame's poses and buttons go out before anything is drawn.

import { Presses, isPossible } from "./actions.js";
import { pulse } from "./gamepad.js";
import { Scene, matrix } from "./scene.js";

const [TRIGGER, GRIP, UPPER] = [0, 1, 5];

/** `mode` is immersive-vr or immersive-ar. Resolves when the session has ended. */
export async function runHeadset(mode, link, cameras, panel) {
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
    const scene = new Scene(gl, link, cameras, panel, mode === "immersive-ar");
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
    // Stop is sent from here, so that it also works while another page is operating.
    // It waits for the button to come up only while a hold would discard an episode.
    const presses = new Presses({
      get [UPPER]() {
        return isPossible("discard", link.status) ? { tap: "stop" } : { press: "stop" };
      },
    }, link);
    const pointer = new PanelPointer(panel);

    session.requestAnimationFrame(function onFrame(_, frame) {
      session.requestAnimationFrame(onFrame);
      const viewer = frame.getViewerPose(space);
      const [hands, grips, rays] = [{}, [], {}];
      for (const { handedness, gamepad, gripSpace, targetRaySpace, hand } of session.inputSources) {
        if (!gamepad || !gripSpace || hand || gamepad.buttons.length < 2) continue;
        const grip = frame.getPose(gripSpace, space);
        hands[handedness] = readHand(grip, gamepad);
        if (grip) grips.push(grip);
        rays[handedness] = frame.getPose(targetRaySpace, space);
      }
      if (session.visibilityState === "visible") {
        link.sendFrame({ epoch, head: readPose(viewer), hands });
      }
      presses.update((button) => hands.left?.buttons[button] > 0.5);
      const beams = pointer.update(hands, rays);
      if (viewer) scene.draw(layer, viewer, grips, beams);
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

/**
 * A hand that is not holding an arm points at the panel. A button acts as the trigger is let go,
 * so a trigger that is pulled ahead of a squeeze presses nothing. Stop alone acts at once.
 */
class PanelPointer {
  #panel;
  #pulledOn = {}; // by hand: the cell, "" for none, or undefined while the trigger is up

  constructor(panel) {
    this.#panel = panel;
  }

  /** Returns the rays that meet the panel, as {ray, distance}. */
  update(hands, rays) {
    const beams = [];
    this.#panel.aimed = [];
    for (const [side, { buttons }] of Object.entries(hands)) {
      const ray = buttons[GRIP] < 0.4 && rays[side] && matrix(rays[side].transform.matrix);
      const { distance, cell } = (ray && this.#panel.hit(ray)) || {};
      if (distance) beams.push({ ray, distance });
      const aimed = cell ? `${cell.x} ${cell.y}` : "";
      this.#panel.aimed.push(aimed);
      const pulledOn = this.#pulledOn[side];
      if (buttons[TRIGGER] < 0.4) {
        if (aimed && pulledOn === aimed && !cell.danger) cell.press();
        delete this.#pulledOn[side];
      } else if (pulledOn === undefined && buttons[TRIGGER] > 0.6) {
        this.#pulledOn[side] = aimed;
        if (cell?.danger) cell.press();
      } else if (pulledOn && pulledOn !== aimed) this.#pulledOn[side] = "";
    }
    return beams;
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
