// The page: which scenario is open, and what its script, settings and files are.
import { html } from "../../report/draw.mjs";
import { messageOf } from "../../wasm/src/errors.js";
import { completer } from "./completions.js";
import { fill, find, prefersCalm, remembered } from "./dom.js";
import { Editor } from "./editor.js";
import { Files } from "./files.js";
import { readLink, sharedLink } from "./link.js";
import { Player } from "./player.js";
import { ResultView } from "./result.js";
import { hasStorage } from "./run.js";
import { OWN_DATA, SCENARIOS, scriptOf } from "./scenarios.js";
import { commandFor, SettingsForm, variantsOf } from "./settings.js";
import { offerThemes } from "./theme.js";

/** @import { Scenario } from "./scenarios.js" */
/** @import { Settings } from "./settings.js" */

let scenario = SCENARIOS[0];
/** The last script that the page put in the editor, which it may therefore replace. */
let suggested = "";
/** @type {Map<Scenario, string>} */
const drafts = new Map([[OWN_DATA, remembered.get("script") ?? scriptOf(OWN_DATA)]]);

/** @param {unknown} notice */
const notify = (notice) => fill(find("#notices"), notice);
/** @param {unknown} thrown */
function showProblem(thrown) {
  notify(html`<p class="note error"><strong>Error</strong> ${messageOf(thrown)}</p>`);
  find("#notices").scrollIntoView({ block: "nearest" });
}

const isUnchanged = () => editor.text === scriptOf(scenario).trimEnd();

const result = new ResultView(showProblem);
const files = new Files({
  onAdd: () => scenario !== OWN_DATA && goTo(OWN_DATA),
  onDetect: (script) => scenario === OWN_DATA && (isUnchanged() || editor.text === suggested) && suggest(script),
  onRecipe(script) {
    suggest(script);
    run();
  },
  onProblem: showProblem,
});
const editor = new Editor(
  find("#editor"),
  completer(
    () => [...(result.table?.columns ?? []), ...files.columns],
    () => [...files.blobs.keys()],
  ),
  keepDraft,
);
const form = new SettingsForm(find("#settings", HTMLFormElement), () => {
  drawSide();
  playIfOurs();
});
const player = new Player({
  work: () => ({ script: editor.text, variants: variantsOf(form.settings), files: files.blobs }),
  onClear() {
    notify("");
    editor.showFailure();
    result.show();
  },
  onEnd(run, script) {
    if (script === editor.text && run.failure?.code !== "cancelled") editor.showFailure(run.failure);
    if (run.result) result.show(run).catch(showProblem);
  },
});

function keepDraft() {
  drafts.set(scenario, editor.text);
  if (scenario === OWN_DATA) remembered.set("script", editor.text === suggested ? scriptOf(OWN_DATA) : editor.text);
  drawSide();
}

/** @param {string} script */
function suggest(script) {
  suggested = script;
  editor.replace(script);
}

function drawSide() {
  find("#reset").hidden = isUnchanged() || scenario === OWN_DATA;
  fill(find("#command"), commandFor(form.settings));
}

/** A script that the visitor or a link has changed waits for Run. */
function playIfOurs() {
  if (isUnchanged() && scenario !== OWN_DATA) player.start();
}

function run() {
  player.start();
  find(".picture > header").scrollIntoView({ block: "nearest" });
}

/**
 * @param {Scenario} chosen
 * @param {{ script: string, settings: Settings }} [shared]
 */
function open(chosen, shared) {
  scenario = chosen;
  document.title = `${chosen.name} · Dovetail playground`;
  for (const link of find("#scenarios").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#scenario=${chosen.id}` ? "page" : null;
    if (link.ariaCurrent) find("#scenarios").scrollLeft = link.offsetLeft - innerWidth / 4;
  }
  fill(find("#lesson"), html`<h2 id="lesson-title">${chosen.title}</h2>${chosen.lesson}`);
  find("#files").hidden = chosen !== OWN_DATA;
  editor.open(shared?.script ?? drafts.get(chosen) ?? scriptOf(chosen));
  form.settings = shared?.settings ?? chosen.settings;
  player.speed = prefersCalm() ? Infinity : chosen.speed;
  player.clear();
  drawSide();
  if (!shared) playIfOurs();
}

function followLink() {
  const { scenario: id, shared, isNewer } = readLink();
  open(SCENARIOS.find((scenario) => scenario.id === id) ?? (shared ? OWN_DATA : SCENARIOS[0]), shared);
  if (!shared) return;
  const caveat = isNewer && " The link is from another version of this page, so check its settings.";
  notify(html`<p class="note calm"><strong>Shared script</strong> It came with the link, and waits for you to press Run. It
    can read the files that you add, and cannot reach the network or this page.${caveat}</p>`);
}

/** @param {Scenario} chosen */
function goTo(chosen) {
  history.pushState(null, "", `#scenario=${chosen.id}`);
  open(chosen);
}

async function share() {
  const link = sharedLink(scenario.id, editor.text, form.settings);
  history.replaceState(null, "", link);
  const where = await Promise.resolve()
    .then(() => navigator.clipboard.writeText(link))
    .then(
      () => "Link copied",
      () => "Link in the address bar",
    );
  notify(
    html`<p class="note calm"><strong>${where}</strong> It has the script and the settings, and none of your files.</p>`,
  );
  find("#notices").scrollIntoView({ block: "nearest" });
}

fill(
  find("#scenarios"),
  SCENARIOS.map(({ id, name }) => html`<a href="#scenario=${id}">${name}</a>`),
);
find("#share").addEventListener("click", share);
find("#run-script").addEventListener("click", run);
find("#reset").addEventListener("click", () => editor.replace(scriptOf(scenario)));
addEventListener("hashchange", followLink);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
});
offerThemes(find("#theme"));
followLink();
hasStorage.then((has) => {
  find("#no-storage").hidden = has;
});
