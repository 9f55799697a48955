// The consumer: an engine on the page sorts what the worker's engine streams to it.
import { Dovetail } from "dovetail-engine";
import { readableFrom } from "./port-streams.js";

const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const output = /** @type {HTMLElement} */ (document.querySelector("pre"));
const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const opening = Dovetail.open({ memory: "32MB" });

input.onchange = async () => {
  const { port1, port2 } = new MessageChannel();
  const readable = readableFrom(port1);
  worker.postMessage({ file: input.files?.[0], port: port2 }, [port2]);
  try {
    const top = await (await opening).read(readable, { format: "dvt" }).sort("total desc").limit(10).collect();
    output.textContent = top.map((row) => `${row.city}: ${row.total}`).join("\n");
  } catch (error) {
    output.textContent = String(error);
  }
};
