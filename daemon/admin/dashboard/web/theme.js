// The choice of theme is kept in the URL, so that a wall screen can be given one: /#dark.
import {linkTo, readAddress, readTheme} from "./address.js";
import {find} from "./dom.js";

/** @param {() => void} redraw Called at once, and whenever the URL or the system's theme changes. */
export function followAddress(redraw) {
  const choice = /** @type {HTMLSelectElement} */ (find("#theme"));
  const follow = () => {
    choice.value = readTheme();
    document.documentElement.style.colorScheme = choice.value;
    redraw();
  };
  choice.addEventListener("change", () => location.replace(linkTo(readAddress(), choice.value)));
  addEventListener("hashchange", follow);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", follow);
  follow();
}
