// What the URL's fragment says, which no server is sent. `#scenario=sort` names a scenario; a shared link is
// `#v=1&scenario=…&script=…` with the settings after it.
import { validSettings } from "./settings.js";

/** @import { Settings } from "./settings.js" */

const VERSION = "1";

/** @returns {{ scenario?: string, shared?: { script: string, settings: Settings }, isNewer: boolean }} */
export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const script = fields.get("script");
  return {
    scenario: fields.get("scenario") ?? undefined,
    shared: script === null ? undefined : { script, settings: validSettings(fields) },
    isNewer: (fields.get("v") ?? VERSION) !== VERSION,
  };
}

/**
 * @param {string} scenario
 * @param {string} script
 * @param {Settings} settings
 */
export function sharedLink(scenario, script, settings) {
  return new URL(`#${new URLSearchParams({ v: VERSION, scenario, ...settings, script })}`, location.href).href;
}
