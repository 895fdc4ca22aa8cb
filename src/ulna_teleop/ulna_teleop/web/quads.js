// Textured rectangles in WebGL2, which is all that the headset's view is made of.

const VERTEX = `#version 300 es
uniform mat4 transform;
out vec2 uv;
void main() {
  uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = transform * vec4(uv.x - 0.5, -uv.y, 0, 1);
}`;

const FRAGMENT = `#version 300 es
precision mediump float;
uniform sampler2D picture;
uniform float brightness;
in vec2 uv;
out vec4 colour;
void main() { colour = vec4(texture(picture, uv).rgb * brightness, 1); }`;

export class Quads {
  #gl;
  #transform;
  #brightness;
  #textures = new Map();

  constructor(gl) {
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      throw new Error(`WebGL: ${gl.getProgramInfoLog(program)}`);
    }
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    this.#gl = gl;
    this.#transform = gl.getUniformLocation(program, "transform");
    this.#brightness = gl.getUniformLocation(program, "brightness");
  }

  /** The texture called `name`. `paint` gives its picture, and is called when `version` changes. */
  texture(name, version, paint) {
    const gl = this.#gl;
    if (!this.#textures.has(name)) this.#textures.set(name, { handle: gl.createTexture() });
    const texture = this.#textures.get(name);
    if (texture.version !== version) {
      const picture = paint();
      Object.assign(texture, { version, aspect: picture.height / picture.width });
      gl.bindTexture(gl.TEXTURE_2D, texture.handle);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    }
    return texture;
  }

  /** A quad is `width` metres wide, and hangs from the origin of `place` by its top edge. */
  draw(viewProjection, { texture, place, width, brightness = 1 }) {
    const gl = this.#gl;
    const transform = viewProjection.multiply(place).scale(width, width * texture.aspect, 1);
    gl.uniformMatrix4fv(this.#transform, false, transform.toFloat32Array());
    gl.uniform1f(this.#brightness, brightness);
    gl.bindTexture(gl.TEXTURE_2D, texture.handle);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }
}
