// The producer: reads and groups a file, and writes the groups as encoded blocks, as fast as the page takes them.
import { Dovetail } from "dovetail-engine";

const opening = Dovetail.open({ memory: "64MB" });

/** @param {MessageEvent<{ file: File, writable: WritableStream }>} event */
self.onmessage = async ({ data: { file, writable } }) => {
  const totals = (await opening).read(file).groupBy("city").agg("sum(fare) as total");
  // A failure aborts the stream, and so reaches the page.
  await totals.write(writable, { format: "dvt" }).catch(console.error);
};
