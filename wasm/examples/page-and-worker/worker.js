// The producer: reads and groups a file, and writes the groups as encoded blocks, as fast as the page takes them.
import { Dovetail } from "dovetail-engine";
import { writableTo } from "./port-streams.js";

const opening = Dovetail.open({ memory: "64MB" });

/** @param {MessageEvent<{ file: File, port: MessagePort }>} event */
self.onmessage = async ({ data: { file, port } }) => {
  const totals = (await opening).read(file).groupBy("city").agg("sum(fare) as total");
  // A failure aborts the stream, and so reaches the page.
  await totals.write(writableTo(port), { format: "dvt" }).catch(console.error);
};
