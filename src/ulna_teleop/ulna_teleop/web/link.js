// The control socket. It reconnects by itself, and knows the latest that the node has said.

const RETRY_MS = 500;
const PING_MS = 500;
const DEAD_MS = 5000;
const REFUSAL_SHOWN_MS = 3000;
const MAX_UNSENT_BYTES = 8192;

/** An address on this server. The token is in the page's fragment, which is never sent. */
export function address(path, protocol = location.protocol.replace("http", "ws")) {
  const url = new URL(path, location.href);
  url.protocol = protocol;
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) url.searchParams.set("token", token);
  return url.href;
}

/** Dispatches `controls`, `status`, `pulses`, and `answered` with the name of a setting. */
export class Link extends EventTarget {
  status = null;
  roundTripMs = null;
  problem = "Connecting";
  #socket = null;
  #unansweredPings = 0;
  #refusal = { reason: "", until: 0 };

  constructor() {
    super();
    this.#connect();
    setInterval(() => this.#ping(), PING_MS);
  }

  get refusal() {
    return performance.now() < this.#refusal.until ? this.#refusal.reason : "";
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** A frame that would have to queue is worth nothing by the time it arrives. */
  sendFrame(frame) {
    if (this.#socket?.bufferedAmount < MAX_UNSENT_BYTES) {
      this.send({ type: "frame", t: performance.now(), ...frame });
    }
  }

  #connect() {
    this.#socket = new WebSocket(address("control"));
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#reconnect();
    this.#unansweredPings = 0;
  }

  async #reconnect() {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = this.status = this.roundTripMs = null;
    const why = await fetch(address("admission", location.protocol), {
      signal: AbortSignal.timeout(DEAD_MS),
    }).then((reply) => (reply.ok ? reply.text() : "")).catch(() => "");
    this.problem = why.trim() ? `Refused: ${why}` : "No connection to Ulna; trying again";
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  /** A socket whose network has gone can look open for minutes. */
  #ping() {
    if (!this.#socket) return;
    if (++this.#unansweredPings > DEAD_MS / PING_MS) this.#reconnect();
    else this.send({ type: "ping", t: performance.now() });
  }

  #receive(message) {
    this.#unansweredPings = 0;
    const tell = (name, detail) => this.dispatchEvent(new CustomEvent(name, { detail }));
    if (message.type === "echo") {
      const ms = performance.now() - message.t;
      this.roundTripMs = this.roundTripMs === null ? ms : 0.9 * this.roundTripMs + 0.1 * ms;
      tell("pulses", message.pulses);
    } else if (message.type === "status") {
      this.status = message;
      tell("status", message);
    } else if (message.type === "controls") {
      tell("controls", message);
    } else if (message.type === "chosen") {
      if (this.status) this.status.settings = message.settings;
      tell("answered", message.name);
    } else if (message.type === "refused") {
      this.#refusal = { reason: message.reason, until: performance.now() + REFUSAL_SHOWN_MS };
      tell("answered", message.name);
    }
  }
}
