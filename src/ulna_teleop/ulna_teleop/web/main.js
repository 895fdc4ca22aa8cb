import { Cameras, showCamera } from "./cameras.js";
import { runDesktop } from "./desktop.js";
import { runHeadset } from "./headset.js";
import { Link } from "./link.js";
import { bindSettings } from "./settings.js";
import { showStatus, statusLines } from "./status.js";

const REFRESH_MS = 250;
const element = (id) => document.getElementById(id);
const immersed = () => document.body.classList.contains("immersive");

const link = new Link();
const drawCamera = (camera) => immersed() || showCamera(element("cameras"), camera);
const cameras = new Cameras(drawCamera);
bindSettings(element("settings"), link);

function refresh() {
  showStatus(element("status"), statusLines(link));
  cameras.list.forEach(drawCamera);
}
refresh();
link.addEventListener("status", refresh);
setInterval(refresh, REFRESH_MS);

for (const name of ["stop", "enable"]) {
  element(name).onclick = () => link.send({ type: "call", name });
}

runDesktop(element("pad"), link);
element("use-desktop").onclick = () => {
  element("pad").hidden = false;
  element("pad").focus();
};

async function enter(mode) {
  if (immersed()) return;
  element("pad").hidden = true;
  document.body.classList.add("immersive");
  try {
    await runHeadset(mode, link, cameras);
  } catch (error) {
    element("headset").textContent = `The headset could not start: ${error.message}`;
  } finally {
    document.body.classList.remove("immersive");
  }
}

async function findHeadset() {
  let found = false;
  for (const [id, mode] of [["enter-vr", "immersive-vr"], ["enter-ar", "immersive-ar"]]) {
    const supported = await navigator.xr?.isSessionSupported(mode).catch(() => false);
    Object.assign(element(id), { disabled: !supported, onclick: () => enter(mode) });
    found ||= supported;
  }
  const why = isSecureContext ? "No headset found" : "WebXR needs https:// or localhost";
  element("headset").textContent = found
    ? ""
    : `${why}. Open this link in a headset's browser, or use mouse and keyboard.`;
}
navigator.xr?.addEventListener("devicechange", findHeadset);
findHeadset();
