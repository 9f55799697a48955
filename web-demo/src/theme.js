// Light or dark as the system is, until the visitor chooses.
import { remembered } from "./dom.js";

/** @param {HTMLElement} button */
export function offerThemes(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = remembered.get("theme");
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  function apply() {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    button.ariaPressed = String(isDark());
  }
  button.addEventListener("click", () => {
    chosen = isDark() ? "light" : "dark";
    remembered.set("theme", chosen);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
