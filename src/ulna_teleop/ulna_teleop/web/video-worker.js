// Receives and decodes camera frames, away from the thread that draws and sends poses.

const RETRY_MS = 1000;
let socket;

function connect(url) {
  socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  socket.onclose = () => setTimeout(() => connect(url), RETRY_MS);
  socket.onmessage = async ({ data }) => {
    const bytes = new Uint8Array(data);
    const split = bytes.indexOf(10);
    const name = new TextDecoder().decode(bytes.subarray(0, split));
    try {
      const image = await createImageBitmap(new Blob([bytes.subarray(split + 1)]));
      postMessage({ name, image }, [image]);
    } catch {
      askForNext(); // not a picture; the camera's panel will say that it is stale
    }
  };
}

function askForNext() {
  if (socket.readyState === WebSocket.OPEN) socket.send("next");
}

onmessage = ({ data }) => (data.url ? connect(data.url) : askForNext());
