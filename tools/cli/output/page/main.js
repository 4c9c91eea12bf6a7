/* global byId, showVerdict, showTimelines, showMemory, showLists, showFlame */

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const rootClasses = document.documentElement.classList;
rootClasses.toggle("dark", prefersDark.matches);

showVerdict();
const redrawTimelines = showTimelines();
showMemory();
showLists();
showFlame();

/** @param {boolean} dark */
function setTheme(dark) {
  rootClasses.toggle("dark", dark);
  redrawTimelines();
}
prefersDark.onchange = () => setTheme(prefersDark.matches);
byId("theme").onclick = () => setTheme(!rootClasses.contains("dark"));
