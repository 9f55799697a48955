// The guided scenarios. Their scripts are in ../scenarios, and run in a terminal as they are.
import { html } from "../../report/draw.mjs";

/** @import { Settings } from "./settings.js" */
/**
 * @typedef {object} Scenario
 * @property {string} id Also names its script.
 * @property {string} name
 * @property {string} title
 * @property {unknown} lesson
 * @property {Settings} settings
 * @property {number} speed Steps a second.
 */

/** @type {Record<string, string>} */
const scripts = import.meta.glob("../scenarios/*.lua", { query: "?raw", import: "default", eager: true });

/** @param {Scenario} scenario */
export const scriptOf = (scenario) => scripts[`../scenarios/${scenario.id}.lua`];

/** @type {Scenario} */
export const OWN_DATA = {
  id: "own-data",
  name: "Your data",
  title: "Run it on your own file",
  lesson: html`<p>A file of any size will do. It is read where it lies, and what does not fit in memory spills to the
    browser’s storage. Nothing is uploaded.</p>`,
  settings: { memory: "256MB" },
  speed: Infinity,
};

/** @type {Scenario[]} */
export const SCENARIOS = [
  {
    id: "shuffle",
    name: "A shuffle",
    title: "A shuffle brings equal keys together",
    lesson: html`<p>Four tasks each hold trips from every city, so none can total a city alone. Each hashes a row’s city to
        choose its <b>partition</b>.</p>
      <p>Watch the colours leave each task mixed, and arrive apart. A task of the next <b>stage</b> then has all the rows
        of its cities. This is what Spark does between two stages.</p>`,
    settings: { memory: "32MB", mode: "staged", partitions: "4", map_tasks: "4", reduce_tasks: "4", combine: "false" },
    speed: 50,
  },
  {
    id: "combiner",
    name: "Combiner",
    title: "Count words before you move them",
    lesson: html`<p>The same word count runs twice. Without a <b>combiner</b>, each of 240,000 words crosses the exchange
        as a row. With one, a task first counts its own words, and sends one row for each.</p>
      <p>Compare the rows shuffled. In Spark this is <code>reduceByKey</code> against <code>groupByKey</code>.</p>`,
    settings: {
      memory: "32MB",
      mode: "pipelined",
      partitions: "4",
      map_tasks: "3",
      reduce_tasks: "4",
      compare: "combine",
    },
    speed: 50,
  },
  {
    id: "back-pressure",
    name: "Back-pressure",
    title: "A slow consumer holds its producers back",
    lesson: html`<p>In <b>pipelined</b> mode both stages run at once, joined by a bounded queue for each partition. The
        consumers here are slow, since they take their rows one at a time.</p>
      <p>Watch the queues fill, and the producers wait until there is room. That is <b>back-pressure</b>. Memory stays
        level however long the input is.</p>`,
    settings: { memory: "8MB", mode: "pipelined", map_tasks: "3", reduce_tasks: "4" },
    speed: 150,
  },
  {
    id: "limit",
    name: "Early stop",
    title: "A limit stops the producers",
    lesson: html`<p>The job wants 20,000 rows of a million. <b>Staged</b>, the first stage must shuffle them all before
        the second may start.</p>
      <p><b>Pipelined</b>, the <code>limit</code> has its rows early and abandons the queues, which stops the producers.
        Compare the time to the first row, and the rows shuffled.</p>`,
    settings: { memory: "32MB", map_tasks: "3", reduce_tasks: "3", compare: "mode" },
    speed: 50,
  },
  {
    id: "sort",
    name: "Spilling",
    title: "Sort more than fits in memory",
    lesson: html`<p>These rows take 16 MB, and the engine may use 8. Whenever memory gets tight, it <b>spills</b> a
        sorted run to disk.</p>
      <p>Watch the runs appear while the gauge stays under its limit. Then they all drain together: that is the
        <b>merge</b>. Give it 64 MB, and nothing spills.</p>`,
    settings: { memory: "8MB", mode: "staged" },
    speed: 150,
  },
  {
    id: "skew",
    name: "Hot key",
    title: "One hot key skews a join",
    lesson: html`<p>Equal keys must meet, so all 400,000 clicks of one user land in one partition. No number of
        partitions can spread them.</p>
      <p>Once both sides are written, the engine knows their real sizes and <b>adapts</b>. It splits the hot partition
        into batches that go past the small side one at a time, so that it never has to fit in memory.</p>`,
    settings: { memory: "16MB", mode: "staged", partitions: "16", map_tasks: "2", reduce_tasks: "4" },
    speed: 50,
  },
  {
    id: "merge",
    name: "Merge in the task",
    title: "Merge early, and the last merge is narrow",
    lesson: html`<p>Four tasks sort 200 partitions, and a last stage merges them into one order. If each partition stays
        apart, that merge reads 200 sources at once.</p>
      <p>If each task first merges its own 50, it reads four. Compare the second exchange.</p>`,
    settings: {
      memory: "32MB",
      mode: "staged",
      partitions: "200",
      map_tasks: "2",
      reduce_tasks: "4",
      adaptive: "false",
      compare: "merge_in_task",
    },
    speed: 50,
  },
  {
    id: "lost-block",
    name: "Lost block",
    title: "What a lost block costs",
    lesson: html`<p>Press <b>Lose a block</b>, at any time, to destroy some shuffled rows before they are read.</p>
      <p><b>Staged</b>, the other tasks’ output is still there, so one task runs again and the job ends well.
        <b>Pipelined</b>, rows that were read are gone, so the whole group of stages fails.</p>`,
    settings: { memory: "32MB", partitions: "4", map_tasks: "4", reduce_tasks: "2", combine: "false", compare: "mode" },
    speed: 15,
  },
  OWN_DATA,
];
