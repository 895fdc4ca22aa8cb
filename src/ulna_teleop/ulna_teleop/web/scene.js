// The headset's view: camera panels, the status and the buttons below, and the controllers.

import { WORDS } from "./actions.js";
import { caption, isStale } from "./cameras.js";
import { Quads } from "./quads.js";
import { COLOURS, paintLines, statusLines } from "./status.js";

const DISTANCE = 1.1;
const CAMERA_WIDTH = 0.64;
const CAMERA_SPACING_DEG = 34;
const STATUS_WIDTH = 1.0;
const STATUS_EVERY_MS = 200;
const FOLLOW_BEYOND = { degrees: 70, metres: 0.6 };

export class Scene {
  #gl;
  #quads;
  #link;
  #cameras;
  #buttons;
  #passthrough;
  #canvas = document.createElement("canvas");
  #anchor = null;
  #status = { lines: [], at: -Infinity };

  constructor(gl, link, cameras, buttons, passthrough) {
    this.#gl = gl;
    this.#quads = new Quads(gl);
    this.#link = link;
    this.#cameras = cameras;
    this.#buttons = buttons;
    this.#passthrough = passthrough;
  }

  recentre() {
    this.#anchor = null;
  }

  draw(layer, viewer, grips, beams) {
    const gl = this.#gl;
    const quads = [
      ...this.#panels(viewer.transform),
      ...grips.flatMap((grip) => this.#marker(grip)),
      ...beams.flatMap(({ ray, distance }) => this.#rod(ray, distance, 0.003, COLOURS.plain)),
    ];
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    gl.clearColor(...(this.#passthrough ? [0, 0, 0, 0] : [0.04, 0.05, 0.07, 1]));
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    for (const view of viewer.views) {
      const { x, y, width, height } = layer.getViewport(view);
      gl.viewport(x, y, width, height);
      const camera = matrix(view.projectionMatrix).multiply(matrix(view.transform.inverse.matrix));
      for (const quad of quads) this.#quads.draw(camera, quad);
    }
  }

  /** In passthrough the panels stand above eye level, so that they do not hide the robot. */
  *#panels(head) {
    const ahead = this.#follow(head).translate(0, this.#passthrough ? 0.45 : 0, 0);
    const at = (degrees, height) =>
      ahead.rotateAxisAngle(0, 1, 0, -degrees).translate(0, height, -DISTANCE);
    const cameras = this.#cameras.list;
    for (const [index, camera] of cameras.entries()) {
      const degrees = (index - (cameras.length - 1) / 2) * CAMERA_SPACING_DEG;
      const texture = this.#quads.texture(camera, camera.image, () => camera.image);
      const [width, stale] = [CAMERA_WIDTH, isStale(camera)];
      const line = [caption(camera), stale ? COLOURS.alarm : COLOURS.faint];
      const place = at(degrees, width * texture.aspect - 0.1);
      yield { texture, place, width, brightness: stale ? 0.3 : 1 };
      const label = this.#text(`label ${camera.name}`, [line], 800);
      yield { texture: label, place: place.translate(0, width * label.aspect, 0), width };
    }
    if (performance.now() - this.#status.at > STATUS_EVERY_MS) {
      this.#status = { lines: statusLines(this.#link, WORDS.headset), at: performance.now() };
    }
    const texture = this.#text("status", this.#status.lines, 900);
    yield { texture, place: at(0, -0.14), width: STATUS_WIDTH };

    // Low and tilted like a desk, where a long status does not reach and a resting hand points.
    const buttons = this.#buttons;
    buttons.place = this.#anchor.place.translate(0, -0.42, -0.85).rotateAxisAngle(1, 0, 0, -35);
    const face = this.#quads.texture("buttons", buttons.update(), () => buttons.paint(this.#canvas));
    yield { texture: face, place: buttons.place, width: buttons.width };
  }

  /** The panels keep still in the room, but come along when the operator turns or walks away. */
  #follow({ position: { x, y, z }, orientation }) {
    const yaw = (Math.atan2(orientation.y, orientation.w) * 360) / Math.PI;
    const old = this.#anchor;
    const turned = old && Math.abs(((yaw - old.yaw + 900) % 360) - 180) > FOLLOW_BEYOND.degrees;
    if (!old || turned || Math.hypot(x - old.x, y - old.y, z - old.z) > FOLLOW_BEYOND.metres) {
      const place = new DOMMatrix().translate(x, y, z).rotateAxisAngle(0, 1, 0, yaw);
      this.#anchor = { x, y, z, yaw, place };
    }
    return this.#anchor.place;
  }

  #marker({ transform, emulatedPosition }) {
    const colour = emulatedPosition ? COLOURS.alarm : COLOURS.faint;
    return this.#rod(matrix(transform.matrix).translate(0, 0, 0.04), 0.09, 0.015, colour);
  }

  /** Two crossed quads along the -z of `from`, in metres. */
  #rod(from, length, width, colour) {
    const texture = this.#quads.texture(colour, colour, () => {
      const context = Object.assign(this.#canvas, { width: 1, height: 1 }).getContext("2d");
      context.fillStyle = colour;
      context.fillRect(0, 0, 1, 1);
      return this.#canvas;
    });
    const along = from.rotateAxisAngle(1, 0, 0, 90).scale(1, length / width, 1);
    return [0, 90].map((roll) => ({ texture, place: along.rotateAxisAngle(0, 1, 0, roll), width }));
  }

  #text(name, lines, pixels) {
    return this.#quads.texture(name, JSON.stringify(lines), () => {
      this.#canvas.width = pixels;
      paintLines(this.#canvas, lines);
      return this.#canvas;
    });
  }
}

export const matrix = (values) => new DOMMatrix(Array.from(values));
