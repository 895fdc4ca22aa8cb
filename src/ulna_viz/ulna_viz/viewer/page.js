// What viser's page needs to be an arm's control panel, and has no setting for.
// It runs before viser's own script. test_viewer_page.py tries each part in a browser.

// Reconnecting. viser retries only while its window has the focus, and then every second, which
// the browser answers by delaying each try for longer than that. So wait until the server is back.
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message, ...rest) {
  if (message?.type === "set_server") {
    const retry = () => fetch("/", { cache: "no-store" }).then(
      () => post.call(this, { type: "retry" }),
      () => setTimeout(retry, 1000),
    );
    this.addEventListener("message", ({ data }) => data.type === "closed" && setTimeout(retry, 500));
  }
  if (message?.type !== "retry") post.call(this, message, ...rest);
};

// Number boxes. viser sends each keystroke: "-0.5" goes out as 0, and then as 0.5. So a plain box
// is laid over the one that has the focus, and its number is passed on when it is entered.
addEventListener("focusin", ({ target: box }) => {
  if (!box.matches?.(".mantine-NumberInput-input")) return;
  const draft = Object.assign(document.createElement("input"), { value: box.value, id: "draft" });
  const shown = draft.value;
  draft.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key === "Escape") draft.value = shown;
    if (event.key === "Escape" || event.key === "Enter") draft.blur();
  };
  draft.onblur = () => {
    draft.onblur = null;
    draft.remove();
    const number = Number(draft.value.replace(",", ".").replace("−", "-").trim() || NaN);
    // Going to another window enters nothing.
    if (draft.value === shown || !Number.isFinite(number) || !document.hasFocus()) return;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, number);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  box.tabIndex = -1; // or Shift+Tab would lead straight back into the draft
  box.after(draft);
  draft.focus();
  draft.select();
}, true);

// The target's handles are drawn over the robot, so they must also be hit before it. three.js
// announces each scene to this hook.
const scenes = [];
window.__THREE_DEVTOOLS__ ??= new EventTarget();
__THREE_DEVTOOLS__.addEventListener("observe", ({ detail }) => detail.isScene && scenes.push(detail));

function hitFirst(object) {
  if (object.hitFirst) return;
  const raycast = (object.hitFirst = object.raycast);
  object.raycast = (raycaster, hits) => {
    const before = hits.length;
    raycast.call(object, raycaster, hits);
    for (const hit of hits.slice(before)) hit.distance /= 1000;
  };
}

addEventListener("pointerdown", () => {
  for (const scene of scenes) {
    scene.traverse(({ material, parent }) => {
      if (material?.depthTest === false && !parent.isScene) parent.children.forEach(hitFirst);
    });
  }
}, true);
