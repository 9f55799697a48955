// WebKitGTK behind the few calls of Playwright's that the basic tests make. Playwright drives only its own build of WebKit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { delay } from "../wasm/support.mjs";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function call(method, url, body) {
  const response = await fetch(url, { method, body: JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

/** A page is a WebDriver session, and the driver has one at a time. */
async function newPage(driver, patienceMs) {
  const alwaysMatch = { timeouts: { script: patienceMs, implicit: patienceMs } };
  const { sessionId } = await call("POST", `${driver}/session`, { capabilities: { alwaysMatch } });
  const session = `${driver}/session/${sessionId}`;
  const post = (path, body = {}) => call("POST", session + path, body);
  async function find(selector) {
    const [id] = Object.values(await post("/element", { using: "css selector", value: selector }));
    return `/element/${id}`;
  }
  const evaluate = (work, value) => post("/execute/sync", { script: `return (${work})(...arguments)`, args: [value] });
  return {
    async goto(url) {
      await post("/url", { url }); // It may answer before the page's modules have run.
      while ((await evaluate(() => document.readyState)) !== "complete") await delay(20);
    },
    evaluate,
    waitForSelector: find,
    click: async (selector) => post(`${await find(selector)}/click`),
    setInputFiles: async (selector, path) => post(`${await find(selector)}/value`, { text: path }),
    close: () => call("DELETE", session),
  };
}

export async function launchWebKit(program, env, patienceMs) {
  const port = await freePort();
  const driver = `http://127.0.0.1:${port}`;
  const child = spawn(program, [`--port=${port}`], { env, stdio: ["ignore", "ignore", "inherit"] });
  process.on("exit", () => child.kill());
  while (!(await call("GET", `${driver}/status`).catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`${program} ended with status ${child.exitCode}`);
    await delay(50);
  }
  return { newPage: () => newPage(driver, patienceMs), close: async () => void child.kill() };
}
