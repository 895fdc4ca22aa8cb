// The settings panel: one control for each of the node's parameters, live in both directions.

export function bindSettings(form, link) {
  let shown = new Map();
  let dragged = null;

  function refresh() {
    for (const [name, show] of shown) {
      if (link.status && name !== dragged) show(link.status.settings[name]);
    }
  }

  function build({ name, label, unit, low, high, step }) {
    const row = document.createElement("label");
    const output = document.createElement("output");
    const input = document.createElement("input");
    const kind = step ? { type: "range", min: low, max: high, step } : { type: "checkbox" };
    Object.assign(input, { name, ...kind });
    const show = (value) => {
      if (!step) input.checked = value;
      else [input.value, output.value] = [value, `${value} ${unit}`];
    };
    input.onpointerdown = () => (dragged = name);
    input.oninput = () => {
      const value = step ? input.valueAsNumber : input.checked;
      show(value);
      link.send({ type: "set", name, value });
    };
    shown.set(name, show);
    row.append(label, output, input);
    return row;
  }

  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (dragged = null));
  link.addEventListener("controls", ({ detail }) => {
    shown = new Map();
    form.replaceChildren(...detail.map(build));
  });
  link.addEventListener("status", refresh);
  link.addEventListener("refused", refresh);
}
