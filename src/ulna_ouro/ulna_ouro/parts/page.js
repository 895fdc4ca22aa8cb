// Draws the robot, each print and each step from the meshes in the page. Lengths are in mm.
const data = JSON.parse(document.getElementById("data").textContent);
const ORANGE = [0.97, 0.55, 0.12];
const canvas = document.getElementById("robot");
const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
if (!gl) canvas.replaceWith("This browser has no WebGL 2, so the pictures cannot be drawn.");

const SHADERS = {
  VERTEX_SHADER: `#version 300 es
    uniform mat4 view, lens; in vec3 vertex; out vec3 seen;
    void main() { seen = (view * vec4(vertex, 1)).xyz; gl_Position = lens * vec4(seen, 1); }`,
  FRAGMENT_SHADER: `#version 300 es
    precision highp float; uniform vec3 colour; uniform float middle, depth; in vec3 seen; out vec4 pixel;
    void main() {
      vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
      float light = 0.5 + 0.75 * max(dot(normal, normalize(vec3(-0.45, 0.75, 0.5))), 0.0);
      pixel = vec4(colour * light * (1.0 + 0.3 * (seen.z - middle) / depth), 1);
    }`,
};
const program = gl && link();

function link() {
  const made = gl.createProgram();
  for (const [kind, source] of Object.entries(SHADERS)) {
    const shader = gl.createShader(gl[kind]);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(made, shader);
  }
  gl.linkProgram(made);
  gl.useProgram(made);
  gl.enable(gl.DEPTH_TEST);
  gl.enableVertexAttribArray(0);
  const bytes = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer;
  for (const piece of Object.values(data.kinds).flat()) {
    const vertices = new Float32Array(bytes(piece.vertices));
    const corners = [...new Uint16Array(bytes(piece.triangles))];
    piece.points = vertices;
    piece.count = corners.length;
    gl.bindBuffer(gl.ARRAY_BUFFER, (piece.buffer = gl.createBuffer()));
    const flat = corners.flatMap((index) => [...vertices.subarray(3 * index, 3 * index + 3)]);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(flat), gl.STATIC_DRAW);
  }
  return made;
}

/** Draws items ({piece, pose, colour}) so that they fill the canvas. */
function draw(items, [azimuth, elevation]) {
  if (!gl) return;
  const camera = new DOMMatrix().rotate(elevation - 90, 0, 0).rotate(0, 0, -90 - azimuth);
  const views = items.map((item) => camera.multiply(item.pose).toFloat32Array());
  const low = [Infinity, Infinity, Infinity], high = low.map((value) => -value);
  items.forEach(({ piece: { points } }, item) => {
    const m = views[item];
    for (let i = 0; i < points.length; i += 3) {
      for (let axis = 0; axis < 3; axis++) {
        const value = m[axis] * points[i] + m[4 + axis] * points[i + 1] + m[8 + axis] * points[i + 2] + m[12 + axis];
        low[axis] = Math.min(low[axis], value);
        high[axis] = Math.max(high[axis], value);
      }
    }
  });
  const centre = low.map((value, axis) => (value + high[axis]) / 2);
  const size = low.map((value, axis) => high[axis] - value);
  const zoom = 1.8 * Math.min(canvas.width / size[0], canvas.height / size[1]);
  const lens = new DOMMatrix()
    .scale(zoom / canvas.width, zoom / canvas.height, -1 / size[2])
    .translate(...centre.map((value) => -value));
  const uniform = (name) => gl.getUniformLocation(program, name);
  gl.viewport(0, 0, canvas.width, canvas.height);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  gl.uniformMatrix4fv(uniform("lens"), false, lens.toFloat32Array());
  gl.uniform1f(uniform("middle"), centre[2]);
  gl.uniform1f(uniform("depth"), size[2] / 2);
  items.forEach(({ piece, colour }, item) => {
    gl.uniformMatrix4fv(uniform("view"), false, views[item]);
    gl.uniform3fv(uniform("colour"), colour ?? piece.colour);
    gl.bindBuffer(gl.ARRAY_BUFFER, piece.buffer);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.drawArrays(gl.TRIANGLES, 0, piece.count);
  });
}

/** Every piece of the robot at the joint angles, in degrees, with the middle segment level. */
function posed(angles) {
  const frames = [new DOMMatrix()];
  for (const angle of angles) frames.push(frames.at(-1).translate(data.pitch).rotate(0, -angle, 0));
  const level = frames[4].inverse();
  return data.order.flatMap((kind, segment) =>
    data.kinds[kind].map((piece) => ({ piece, segment, pose: level.multiply(frames[segment]) })),
  );
}

function stepItems(step) {
  return posed(Array(8).fill(step.angle)).flatMap((item) => {
    const names = [item.piece.name, `${item.segment} ${item.piece.name}`];
    const offset = names.map((name) => step.adding[name]).find(Boolean);
    const printed = item.piece.name in data.kinds;
    if (!step.segments.includes(item.segment)) return [];
    if (offset) return { ...item, pose: item.pose.translate(...offset), colour: printed ? null : ORANGE };
    return printed || !step.fitted || names.some((name) => step.fitted.includes(name)) ? item : [];
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function addFigure(id, title, text, items, view) {
  draw(items, view);
  const picture = gl ? element("img", { src: canvas.toDataURL(), alt: title }) : "";
  const caption = element("figcaption", {}, element("b", {}, title), text);
  document.getElementById(id).append(element("figure", {}, picture, caption));
}

const { width, height } = canvas;
Object.assign(canvas, { width: 800, height: 600 });
for (const [name, [piece]] of Object.entries(data.kinds)) {
  const view = name === "tail" ? [140, 35] : [50, 38];
  addFigure("prints", `${name}.stl`, "", [{ piece, pose: new DOMMatrix() }], view);
}
data.steps.forEach((step, index) =>
  addFigure("steps", `${index + 1}. ${step.title}`, step.text, stepItems(step), step.view),
);
Object.assign(canvas, { width, height });

const view = [62, 20];
const sliders = data.order.slice(1).map((_, index) => {
  const [min, max] = data.range;
  const slider = element("input", { type: "range", min, max, value: 40, oninput: update });
  document.getElementById("joints").append(element("label", {}, `Joint ${index + 1}`, slider, element("output")));
  return slider;
});

function update() {
  for (const slider of sliders) slider.nextSibling.value = `${slider.value}°`;
  draw(posed(sliders.map((slider) => slider.valueAsNumber)), view);
}

for (const [id, angle] of Object.entries({ flat: 0, ring: 40 })) {
  document.getElementById(id).onclick = () => {
    for (const slider of sliders) slider.value = angle;
    update();
  };
}
canvas.onpointermove = (event) => {
  if (!event.buttons) return;
  view[0] -= event.movementX / 2;
  view[1] = Math.max(-90, Math.min(90, view[1] + event.movementY / 2));
  update();
};
update();
