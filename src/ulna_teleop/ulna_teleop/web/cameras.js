// Each camera's newest picture. A picture that has stopped coming is never passed off as live.

import { address } from "./link.js";

const STALE_MS = 1000;

export class Cameras {
  /** Of {name, image, at}, by name. */
  list = [];

  constructor(onPicture) {
    const worker = new Worker(new URL("video-worker.js", import.meta.url));
    worker.postMessage({ url: address("video") });
    worker.onmessage = ({ data: { name, image } }) => {
      let camera = this.list.find((known) => known.name === name);
      if (!camera) {
        this.list.push((camera = { name }));
        this.list.sort((a, b) => a.name.localeCompare(b.name));
      }
      camera.image?.close();
      Object.assign(camera, { image, at: performance.now() });
      worker.postMessage({});
      onPicture(camera);
    };
  }
}

export function isStale(camera) {
  return performance.now() - camera.at > STALE_MS;
}

export function caption(camera) {
  const seconds = Math.floor((performance.now() - camera.at) / 1000);
  return isStale(camera) ? `${camera.name}: no picture for ${seconds} s` : camera.name;
}

/** Draw a camera on the page, in a figure of its own inside `parent`. */
export function showCamera(parent, camera) {
  if (!camera.figure) {
    camera.figure = document.createElement("figure");
    camera.figure.append(document.createElement("canvas"), document.createElement("figcaption"));
  }
  if (camera.figure.parentNode !== parent) parent.append(camera.figure);
  const [canvas, label] = camera.figure.children;
  if (camera.drawn !== camera.image) {
    const { width, height } = (camera.drawn = camera.image);
    Object.assign(canvas, { width, height }).getContext("2d").drawImage(camera.image, 0, 0);
  }
  canvas.style.opacity = isStale(camera) ? 0.3 : 1;
  label.textContent = caption(camera);
}
