import { ACTIONS, WORDS, act, isPossible } from "./actions.js";
import { Cameras, showCamera } from "./cameras.js";
import { Joypad } from "./gamepad.js";
import { VirtualHand } from "./hand.js";
import { runHeadset } from "./headset.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";
import { Panel } from "./panel.js";
import { Pointers } from "./pointers.js";
import { Settings, showSettings } from "./settings.js";
import { showStatus, statusLines } from "./status.js";

const REFRESH_MS = 250;
const element = (id) => document.getElementById(id);
const immersed = () => document.body.classList.contains("immersive");

const link = new Link();
const settings = new Settings(link);
const refreshSettings = showSettings(element("settings"), settings);
export const panel = new Panel(link, settings);
const hand = new VirtualHand(link);
const joypad = new Joypad(link, hand);
hand.devices = [new Keyboard(link, hand), joypad, new Pointers(document, element("fine"))];
let [chosenView, orientedViews, headsetFound, helpFor] = ["", [], false, ""];
link.addEventListener("controls", ({ detail }) => (orientedViews = detail.views));

// The picture on the pad is the one that the controls agree with. A click on another swaps them.
const cameras = new Cameras(drawCamera);
function drawCamera(camera) {
  if (immersed()) return;
  hand.view = chosenView || cameras.list[0].name;
  showCamera(element(camera.name === hand.view ? "picture" : "cameras"), camera);
  camera.figure.onclick = () => {
    chosenView = camera.name;
    refresh();
  };
}

function refresh() {
  if (immersed()) return;
  const { status } = link;
  const words = WORDS[hand.device];
  showStatus(element("status"), statusLines(link, words, joypad.problem));
  cameras.list.forEach(drawCamera);
  refreshSettings();
  for (const [name, { label }] of Object.entries(ACTIONS)) {
    if (element(name).textContent !== label(status)) element(name).textContent = label(status);
    element(name).disabled = !isPossible(name, status);
  }
  element("defaults").disabled = settings.locked;
  const task = element("task");
  task.disabled = !isPossible("episode", status);
  task.placeholder = status?.episode.state ? "Task, such as: Pick up the cube" : "To record, launch with record:=FOLDER";
  if (document.activeElement !== task) task.value = status?.episode.next_task ?? "";
  element("side").hidden = !(status?.arms.length > 1);
  element("side").textContent = `Arm: ${status?.arms.at(hand.side === "left" ? 0 : -1).name}`;
  element("direction").textContent = orientedViews.includes(hand.view)
    ? "The arm moves as in this picture"
    : "Drag here: up is away from you";
  showHelp(headsetFound ? [WORDS.headset, words] : [words]);
}

function showHelp(devices) {
  const titles = devices.map(({ title }) => title).join();
  if (titles === helpFor) return;
  helpFor = titles;
  const table = element("help");
  table.replaceChildren();
  for (const { title, help } of devices) {
    const heading = table.insertRow().appendChild(document.createElement("th"));
    Object.assign(heading, { textContent: title, colSpan: 2 });
    for (const texts of Object.entries(help)) {
      const row = table.insertRow();
      for (const text of texts) row.insertCell().textContent = text;
    }
  }
}

for (const event of ["status", "answered"]) link.addEventListener(event, refresh);
setInterval(refresh, REFRESH_MS);
refresh();

for (const name of Object.keys(ACTIONS)) element(name).onclick = () => act(name, link);
element("stop").onpointerdown = () => act("stop", link); // a second finger makes no click
element("stop").onclick = ({ detail }) => detail || act("stop", link);
element("defaults").onclick = () => settings.restore();
element("side").onclick = () => hand.changeSide();
element("task").oninput = ({ target }) => link.send({ type: "task", text: target.value.trim() });
element("task").onkeydown = ({ key, target }) => key === "Enter" && target.blur();
document.onvisibilitychange = () => document.hidden && link.send({ type: "pause" });

async function enter(mode) {
  if (immersed()) return;
  document.body.classList.add("immersive");
  hand.suspended = true;
  try {
    await runHeadset(mode, link, cameras, panel);
  } catch (error) {
    element("headset").textContent = `The headset could not start: ${error.message}`;
  } finally {
    document.body.classList.remove("immersive");
    hand.suspended = false;
  }
}

async function findHeadset() {
  let found = false;
  for (const [id, mode] of [["enter-vr", "immersive-vr"], ["enter-ar", "immersive-ar"]]) {
    const supported = await navigator.xr?.isSessionSupported(mode).catch(() => false);
    Object.assign(element(id), { disabled: !supported, onclick: () => enter(mode) });
    found ||= supported;
  }
  headsetFound = found;
  element("immerse").hidden = !found;
  const why = isSecureContext ? "No headset found" : "WebXR needs https:// or localhost";
  element("headset").textContent = found
    ? ""
    : `${why}. For VR, open this link in a headset's browser. For a gamepad, press any of its buttons.`;
}
navigator.xr?.addEventListener("devicechange", findHeadset);
findHeadset();
