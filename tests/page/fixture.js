// What the tests of the page share.
const fs = require("fs");
const path = require("path");
const { spawnSync } = require("child_process");
const { pathToFileURL } = require("url");
const playwright = require("@playwright/test");

const { expect } = playwright;
const built = (name) => path.join(process.env.CLLEAK_BUILD, name);
const scenarios = built("tests/programs/scenarios");

const test = playwright.test.extend({
  // Every page must raise no error and ask for no other file.
  clleak: async ({ page }, use, info) => {
    const html = info.outputPath("page.html");
    const json = info.outputPath("saved.json");
    const address = pathToFileURL(html).href;
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("request", (request) => request.url() === address || faults.push(request.url()));

    const env = { ...process.env, OCL_ICD_VENDORS: built("tests/vendors"),
      POCL_CACHE_DIR: built("tests/cache"), OPENCL_LAYERS: "", CLLEAK_OPTIONS: "" };
    const run = (...words) =>
      spawnSync(built("bin/clleak"), words, { env, encoding: "utf8", maxBuffer: 1e9 });
    await use({
      show: (...command) => run("--html", html, ...command) && page.goto(address),
      text: (...words) => run(...words).stderr,
      save: (...command) => run("--json", json, ...command) && JSON.parse(fs.readFileSync(json)),
      // Gives the name of a new file with that content.
      file: (name, content) => {
        const text = typeof content === "string" ? content : JSON.stringify(content);
        fs.writeFileSync(info.outputPath(name), text);
        return info.outputPath(name);
      },
      showSaved: (report, ...more) => {
        fs.writeFileSync(json, JSON.stringify(report));
        run("report", "--html", html, json, ...more);
        return page.goto(address);
      },
    });
    expect(faults).toEqual([]);
  },
});

// Keeps each chart as the page makes it, so that a test can ask what it has drawn.
const watchCharts = (page) => page.addInitScript(() => {
  window.charts = [];
  let library;
  Object.defineProperty(window, "Dygraph", {
    set: (given) => { library = given; },
    get: () => library && new Proxy(library, {
      construct: (target, given) => window.charts[window.charts.push(Reflect.construct(target, given)) - 1],
    }),
  });
});

const onFake = (script) => ["env", `OCL_ICD_VENDORS=${built("tests/fake_driver/vendors")}`,
  `FAKE_DRIVER=${script}`, scenarios];

module.exports = { test, expect, built, scenarios, watchCharts, onFake };
