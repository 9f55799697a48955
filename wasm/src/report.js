// `dovetail-engine/report`: a job as one HTML page. It is an entry of its own, so that only those who use it load it.
import { expect } from "./errors.js";
import { Job } from "./job.js";
import { page, script, style } from "./report-parts.js";

/**
 * A page that needs nothing else. It has a timeline if the job was started with `trace: true`.
 * @param {Job} job Running or ended.
 * @param {string} [title]
 */
export function report(job, title = "") {
  expect(job instanceof Job, "report", "a job from start()", job);
  expect(typeof title === "string", "report", "a title", title);
  return Job.fillReport(job, { page, style, script, title });
}
