// The HTML report, in Chromium.
const fs = require("fs");
const path = require("path");
const { spawnSync } = require("child_process");
const { pathToFileURL } = require("url");
const playwright = require("@playwright/test");

const { expect } = playwright;
const built = (name) => path.join(process.env.CLLEAK_BUILD, name);
const scenarios = built("tests/programs/scenarios");
const hostile = "</script><!--<img src=x onerror=alert(1)>\"'&amp;";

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
    const run = (...words) => spawnSync(built("bin/clleak"), words, { env, stdio: "ignore" });
    await use({
      show: (...command) => run("--html", html, ...command) && page.goto(address),
      save: (...command) => run("--json", json, ...command) && JSON.parse(fs.readFileSync(json)),
      showSaved: (report) => {
        fs.writeFileSync(json, JSON.stringify(report));
        run("report", "--html", html, json);
        return page.goto(address);
      },
    });
    expect(faults).toEqual([]);
  },
});

test("with no chart library the page says so, and has the rest", async ({ page, clleak }, info) => {
  await clleak.show(built("demos/lost_across_functions"));
  // This is the page as a build without dygraphs makes it.
  const file = info.outputPath("page.html");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/<script>[^]*?<\/script>/, ""));
  await page.reload();
  await expect(page.locator("#timelines")).toContainText("built without dygraphs");
  await expect(page.locator("#findings")).toContainText("510 buffers");
});

test("a backlog shows its cause first", async ({ page, clleak }) => {
  await clleak.show(built("demos/flush_only"), "--hold-device", "--kernels", "12000");
  await expect(page.locator("h1")).toContainText("unfinished commands piled up");
  await expect(page.locator("header")).toContainText("queue.enqueueNDRangeKernel(");
  await expect(page.locator("header")).toContainText("clFinish");
  await expect(page.locator(".chart h3")).toHaveText(
    ["Live objects", "Bytes in objects", "Unfinished commands", "Process memory"]);
  await expect(page.locator(".chart.cause")).toContainText("all queues: up to 12,00");
  await expect(page.locator(".chart.cause")).toBeInViewport();
});

test("with no proof, the chart is of commands that were not waited for", async ({ page, clleak }) => {
  await clleak.show("env", `OCL_ICD_VENDORS=${built("tests/fake_driver/vendors")}`, "FAKE_DRIVER=lazy=1",
    scenarios, "rounds", "passes=30000");
  await expect(page.locator("h1")).toContainText("30,000 commands not waited for");
  await expect(page.locator(".chart.cause h3")).toHaveText("Commands not waited for");
  await expect(page.locator(".chart.cause")).toContainText("known to be unfinished: up to 10,001");
});

test("a backlog of released memory marks the chart of bytes", async ({ page, clleak }) => {
  await clleak.show(scenarios, "map_and_release");
  await expect(page.locator(".chart.cause h3")).toHaveText("Bytes in objects");
});

test("the charts share hover and zoom", async ({ page, clleak }) => {
  await clleak.show(scenarios, "hoard_events");
  const moment = page.locator("#moment");
  const whole = await moment.textContent();
  const box = await page.locator(".plot").first().boundingBox();
  const y = box.y + box.height / 2;
  await page.mouse.move(box.x + box.width * 0.5, y);
  await expect(moment).toContainText("At ");
  await expect(page.locator(".legend").last()).not.toContainText("up to");
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.8, y, { steps: 3 });
  await page.mouse.up();
  await expect(moment).not.toContainText(whole);
  await page.getByRole("button", { name: "Whole run" }).click();
  await expect(moment).toHaveText(whole);
});

test("it works by keyboard", async ({ page, clleak }) => {
  await clleak.show(scenarios, "views_of_a_buffer");
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 30; presses++) {
      await page.keyboard.press("Tab");
      if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) return;
    }
    throw new Error(`Tab never reaches ${selector}`);
  };
  const whole = await page.locator("#moment").textContent();
  await tabTo("#charts");
  await page.keyboard.press("End");
  await expect(page.locator(".legend").first()).toContainText("image: 5");
  await page.keyboard.press("+");
  await expect(page.locator("#moment")).not.toContainText(whole);
  await tabTo("#list summary");
  await page.keyboard.press("Enter");
  await expect(page.locator("#list pre").first()).toContainText("clCreate");
  await tabTo("#frames button");
  await expect(page.locator("#frame-detail")).toHaveText("all: 10 objects");
  await page.keyboard.press("/");
  await page.keyboard.type("sub-buffer");
  await expect(page.locator("#list > details")).toHaveCount(1);
});

test("a leak shows its suspect and what it holds", async ({ page, clleak }) => {
  await clleak.show(built("demos/extra_retain"));
  await expect(page.locator("header")).toContainText("return cl::Kernel(created, retain);");
  await expect(page.locator(".suspect > summary")).toContainText("1× clRetainKernel in load_kernel");
  await expect(page.locator("#list")).toContainText("1× clReleaseKernel");
  await expect(page.locator(".tree li li li")).toHaveText("└ 1 context");
});

test("the flame graph has widths by count or by bytes, and zooms", async ({ page, clleak }) => {
  await clleak.show(scenarios, "two_callers");
  const frame = page.locator("#frames button", { hasText: "load_bias" });
  const share = async () =>
    (await frame.boundingBox()).width / (await page.locator("#frames").boundingBox()).width;
  expect(await share()).toBeCloseTo(1 / 5);
  await page.selectOption("#measure", { label: "live bytes at the end" });
  expect(await share()).toBeCloseTo(10 / 410);
  await frame.click();
  expect(await share()).toBeCloseTo(1);
  await expect(page.locator("#frames")).not.toContainText("load_weights");
});

test("it follows light and dark", async ({ page, clleak }) => {
  await clleak.show(scenarios, "three_buffers", "fixed");
  await expect(page.locator("header .tag")).toHaveText("CLEAN");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(18, 21, 26)");
  await page.click("#theme");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 247, 249)");
  await expect(page.locator(".chart")).toHaveCount(4);
});

test("an unaudited run says so", async ({ page, clleak }) => {
  await clleak.show("true");
  await expect(page.locator("h1")).toHaveText("Nothing was checked");
  await expect(page.locator("#timelines")).toBeHidden();
});

test("every stored sample opens", async ({ page, clleak }) => {
  const folder = path.join(__dirname, "../samples");
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith(".json"))) {
    const report = JSON.parse(fs.readFileSync(path.join(folder, name)));
    await clleak.showSaved(report);
    await expect(page.locator("#list > details")).toHaveCount(report.findings.length);
    for (const row of await page.locator("#list > details > summary").all()) await row.click();
    await expect(page.locator("#list .body")).toHaveCount(report.findings.length);
  }
});

test("names stay text", async ({ page, clleak }) => {
  const report = clleak.save(scenarios, "many_queues", "queues=2");
  report.findings = clleak.save(scenarios, "named_objects", "x").findings;
  const ownWords = ["verdict", "ended", "severity", "kind", "role"];
  const spoil = (key, value) => (typeof value === "string" && !ownWords.includes(key) ? hostile : value);
  await clleak.showSaved(JSON.parse(JSON.stringify(report), spoil));
  await page.locator(".plot").nth(2).hover();
  for (const part of ["#command", "h1", "#list", "#frames", ".legend >> nth=0"]) {
    await expect(page.locator(part)).toContainText(hostile);
  }
  await expect(page.locator("img")).toHaveCount(0);
});

test("5,000 findings are laid out as they are needed", async ({ page, clleak }) => {
  const report = clleak.save(scenarios, "three_buffers");
  const text = JSON.stringify(report.findings[0]);
  report.findings = Array.from({ length: 5000 },
    (_, i) => JSON.parse(text.replace(/Session::buffer/g, `site_${i}_`)));
  await clleak.showSaved(report);
  await expect(page.locator("#shown")).toHaveText("5,000 of 5,000");
  expect(await page.locator("*").count()).toBeLessThan(2000);
  await page.click("#more");
  await expect(page.locator("#list > details")).toHaveCount(200);
  await page.fill("#filter", "SITE_4999_");
  await expect(page.locator("#shown")).toHaveText("1 of 5,000");
  await expect(page.locator("#list pre").first()).toContainText("clCreateBuffer");
});
