// The two ends of a stream over a MessageChannel, since WebKit cannot transfer a stream. The reader asks for each chunk.

/**
 * @param {MessagePort} port
 * @returns {ReadableStream<Uint8Array>}
 */
export function readableFrom(port) {
  return new ReadableStream({
    start(controller) {
      port.onmessage = ({ data }) => {
        if (data.chunk) controller.enqueue(data.chunk);
        else if (data.failure) controller.error(new Error(data.failure));
        else controller.close();
      };
    },
    pull: () => port.postMessage("more"),
    cancel() {
      port.onmessage = null;
      port.postMessage("stop");
    },
  });
}

/**
 * @param {MessagePort} port
 * @returns {WritableStream<Uint8Array>}
 */
export function writableTo(port) {
  const requests = new ReadableStream({
    start(controller) {
      port.onmessage = ({ data }) => controller.enqueue(data);
    },
  }).getReader();
  return new WritableStream({
    async write(chunk) {
      if ((await requests.read()).value === "stop") throw new Error("the reader has stopped");
      port.postMessage({ chunk });
    },
    close: () => port.postMessage({}),
    abort: (reason) => port.postMessage({ failure: String(reason) }),
  });
}
