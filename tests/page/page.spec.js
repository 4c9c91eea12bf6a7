// The HTML report, in Chromium.
const fs = require("fs");
const path = require("path");
const { test, expect, built, scenarios, watchCharts, onFake } = require("./fixture");

const hostile = "</script><!--<img src=x onerror=alert(1)>\"'&amp;";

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
  await expect(page.locator("header")).toContainText("pass --allow-unaudited");
});

test("every stored sample opens", async ({ page, clleak }) => {
  const folder = path.join(__dirname, "../samples");
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith(".json"))) {
    const report = JSON.parse(fs.readFileSync(path.join(folder, name)));
    await clleak.showSaved(report);
    const current = page.locator("#found, #new, #grown");
    for (const row of await current.locator(".rows > details:not([open]) > summary").elementHandles()) {
      await row.click();
    }
    await expect(current.locator(".rows > details:not(:has(> div))")).toHaveCount(0);
    for (const row of await current.locator(".members > details > summary").all()) await row.click();
    await expect(current.locator(".body")).toHaveCount(report.findings.length);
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

// Each of its findings is the same leak, in a function of its own: site_0_, site_1_ and so on.
function reportWithSites(clleak, count) {
  const report = clleak.save(scenarios, "three_buffers");
  const text = JSON.stringify(report.findings[0]);
  report.findings = Array.from({ length: count },
    (_, i) => JSON.parse(text.replace(/Session::buffer/g, `site_${i}_`)));
  return report;
}

test("5,000 findings are laid out as they are needed", async ({ page, clleak }) => {
  await clleak.showSaved(reportWithSites(clleak, 5000));
  await expect(page.locator("#shown")).toHaveText("5,000 of 5,000");
  expect(await page.locator("*").count()).toBeLessThan(2000);
  await page.click("#more");
  await expect(page.locator("#list > details")).toHaveCount(200);
  await page.fill("#filter", "SITE_4999_");
  await expect(page.locator("#shown")).toHaveText("1 of 5,000");
  await expect(page.locator("#list pre").first()).toContainText("clCreateBuffer");
});

test("a frame too narrow to draw is reached through its block, or by search", async ({ page, clleak }) => {
  await clleak.show(scenarios, "wrapped_leak", "table", "frames=1000");
  const frames = page.locator("#frames");
  await expect(frames).not.toContainText("load_lookup_table");
  expect((await page.locator("#frames .others").boundingBox()).width).toBeGreaterThan(30);
  await page.click("#frames .others");
  await expect(frames).toContainText("load_lookup_table");
  await page.locator("#frames button").first().click();
  await page.fill("#frame-search", "LOOKUP");
  await expect(frames).toContainText("load_lookup_table");
  await expect(frames).not.toContainText("draw_frame");
});

test("each of a thousand equal frames is a few clicks away", async ({ page, clleak }) => {
  await clleak.showSaved(reportWithSites(clleak, 1000));
  await page.locator("#frames .others").last().click();
  await expect(page.locator("#frames")).toContainText("site_999_");
  const widths = await page.locator("#frames button").evaluateAll((all) => all.map((one) => one.offsetWidth));
  expect(Math.min(...widths)).toBeGreaterThan(200);
});

test("a merged report names the program that has the finding", async ({ page, clleak }) => {
  const leaky = clleak.file("leaky.json", clleak.save(built("demos/extra_retain")));
  await clleak.showSaved(clleak.save(built("demos/vector_add")), leaky);
  await expect(page).toHaveTitle("clleak: error: leak: extra_retain");
  await expect(page.locator("#command")).toHaveText("2 processes: vector_add and extra_retain");
  await expect(page.locator("#list > details > summary")).toContainText("in extra_retain");
});

test("new, grown, known, fixed and suppressed are lists to open and filter", async ({ page, clleak }) => {
  const findingsOf = (...words) => clleak.save(scenarios, ...words).findings;
  const [known, hidden, added] = [["wrapped_recursion"], ["wrapped_mapping"], ["overwritten_event"]]
    .map((words) => findingsOf(...words));
  const old = clleak.save(scenarios, "wrapped_leak", "table", "frames=3");
  const report = clleak.save(scenarios, "wrapped_leak", "frames=5");
  old.findings.push(...known);
  report.findings.push(...known, ...hidden, ...added);
  await clleak.showSaved(report, "--baseline", clleak.file("old.json", old),
    "--suppressions", clleak.file("rules", "open-mapping:*"));
  await expect(page.locator(".list > summary")).toHaveText(
    ["New: 1", "Grown: 1", "Known: 1", "Fixed: 1", "Suppressed: 1"]);
  await expect(page.locator("#changes")).toHaveText("Since the baseline: 1 new, 1 grown and 1 fixed.");
  await expect(page.locator("#flame-note")).toContainText("1 finding that the baseline knows");
  await expect(page.locator("#grown")).toContainText("draw_frame");
  const places = { "#known": "build_tree", "#fixed": "load_lookup_table", "#suppressed": "wrapped_mapping" };
  for (const [list, place] of Object.entries(places)) {
    await expect(page.locator(list)).not.toContainText(place);
    await page.click(`${list} > summary`);
    await expect(page.locator(`${list} .stack`).first()).toContainText(place);
    await expect(page.locator(`${list} .tag`).first()).toContainText(`${list.slice(1)}: `);
    await expect(page.locator(`${list} .error`)).toHaveCount(0);
  }
  await page.fill("#filter", "lookup");
  await expect(page.locator("#shown")).toHaveText("1 of 5");
  await expect(page.locator("#fixed > summary")).toHaveText("Fixed: 1 of 1");
  await expect(page.locator("#fixed .stack")).toBeVisible();
});

test("when all was accepted, there is nothing new", async ({ page, clleak }) => {
  const report = clleak.save(scenarios, "three_buffers");
  await clleak.showSaved(report, "--baseline", clleak.file("old.json", report));
  await expect(page.locator("h1")).toContainText("nothing new");
  await clleak.showSaved(report, "--suppressions", clleak.file("rules", "leak:*"));
  await expect(page.locator("h1")).toContainText("nothing new");
  await clleak.show(scenarios, "three_buffers", "fixed");
  await expect(page.locator("h1")).toHaveText("No leak, misuse or unbounded growth");
});

test("it says how each process ended, and the status", async ({ page, clleak }) => {
  await clleak.show("sh", "-c", `${scenarios} three_buffers; exit 7`);
  await expect(page.locator("#endings")).toHaveText(
    "sh exited with status 7 · scenarios exited with status 0 · clleak returned status 7");
  await clleak.show(scenarios, "three_buffers");
  await expect(page.locator("#endings")).toContainText("clleak returned status 23");
  await clleak.show(...onFake("cap=1000000"), "brief_peak");
  await expect(page.locator("#endings")).toHaveText(/killed by SIGKILL · clleak returned status 137$/);
});

test("findings with one cause are one row, which a search divides", async ({ page, clleak }) => {
  await clleak.show(scenarios, "hand_over");
  await expect(page.locator("h1")).toHaveText("1 context and 1 buffer (8 B) set up once and never released");
  await expect(page.locator("#list > details")).toHaveCount(1);
  await expect(page.locator(".members > details")).toHaveCount(2);
  await page.fill("#filter", "clCreateContext");
  await expect(page.locator("#list > details > summary")).toContainText("1 context never released");
});

test("a legend names every series, and counts are drawn as steps", async ({ page, clleak }) => {
  await watchCharts(page);
  await clleak.show(scenarios, "many_queues", "queues=9");
  const drawn = await page.evaluate(() =>
    window.charts.map((chart) => [chart.numColumns() - 1, chart.getOption("stepPlot")]));
  expect(drawn.map(([, steps]) => steps)).toEqual([true, true, true, false, true]);
  expect(drawn[2][0]).toBeGreaterThanOrEqual(10);
  await expect(page.locator(".legend").nth(2).locator("div")).toHaveCount(drawn[2][0]);
});

test("a pan moves all the charts together, and only sideways", async ({ page, clleak }) => {
  await watchCharts(page);
  await clleak.show(scenarios, "hoard_events");
  const ranges = () => page.evaluate(() =>
    window.charts.map((chart) => [chart.xAxisRange(), chart.yAxisRange()]));
  await page.locator("#charts").press("+");
  const before = await ranges();
  const box = await page.locator(".plot").first().boundingBox();
  await page.mouse.move(box.x + box.width * 0.5, box.y + box.height * 0.3);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.7, box.y + box.height * 0.7, { steps: 3 });
  await page.mouse.up();
  const after = await ranges();
  expect(after[0][0][0]).toBeLessThan(before[0][0][0]);
  expect(after).toEqual(before.map(([, values]) => [after[0][0], values]));
});

test("running out of memory leads, with what it left, and is marked", async ({ page, clleak }) => {
  await clleak.show(...onFake("memory=200000000"), "working_set");
  await expect(page.locator("h1")).toContainText("clCreateBuffer of 81.1 MiB failed");
  await expect(page.locator("header")).toContainText("The device is full");
  await expect(page.locator("header")).toContainText("4 buffers (38.1 MiB) from working_set");
  await expect(page.locator("header")).toContainText("The error path did not release");
  await expect(page.locator("#findings .rows > details")).toHaveCount(1);
  await expect(page.locator("#findings .members > details.error")).toHaveCount(4);
  await expect(page.locator("#band-marks .failure")).toHaveText(/clCreateBuffer of 81.1 MiB: CL_MEM_OBJECT/);
  await expect(page.locator("#band-marks")).toContainText("The device has 190.7 MiB");
  await expect(page.locator("#bands")).toBeInViewport();
  await expect(page.locator("#measure")).toHaveValue("live bytes when memory ran out");
});

test("a blocked thread leads, with its cause and its chain", async ({ page, clleak }) => {
  await clleak.show(...onFake("lazy=1"), "depend_on_other_queue");
  await expect(page.locator("h1")).toContainText("in clFinish, for a command on another queue");
  await expect(page.locator("header")).toContainText("// at: finish");
  await expect(page.locator("header")).toContainText("// at: needed");
  const first = page.locator("#findings .rows > details").first();
  await first.click();
  await expect(first).toContainText(
    /It waits for1× clEnqueueBarrierWithWaitList.*1× clEnqueueMarkerWithWaitList.*Its consequences/);
});

/** The title and the rows of each finding in the text, with the labels and the indents left out. */
function entriesInText(text) {
  const squeezed = (line) => line.replace(/^\| |^ +\| /, "").trim();
  return text.split("\n\n").filter((block) => /^(new |grown )?(error|warning|note): /.test(block))
    .map((block) => block.trimEnd().split("\n")).map(([title, ...rows]) => ({
      title: title.replace(/^([^:]+: [^:]+):/, "$1"),
      labels: rows.map((row) => row.slice(2, 9).trim()).filter(Boolean),
      rows: rows.map((row) => squeezed(row.slice(10))),
    }));
}

test("for every kind, the page has the titles and rows of the text", async ({ page, clleak }) => {
  const table = fs.readFileSync(path.join(__dirname, "../../tools/cli/model/kinds.hpp"), "utf8");
  const unseen = new Set([...table.matchAll(/^ +KIND\(\w+, +"([\w-]+)"/gm)].map(([, kind]) => kind));
  expect(unseen.size).toBeGreaterThan(20);
  const folder = path.join(__dirname, "../samples");
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith(".json"))) {
    const file = path.join(folder, name);
    await clleak.showSaved(JSON.parse(fs.readFileSync(file)));
    const inText = entriesInText(clleak.text("report", "--show-notes", file));
    const current = page.locator(":is(#found, #new, #grown) .rows > details");
    await current.evaluateAll((all) => all.forEach((details) => { details.open = true; }));
    await expect(current.filter({ hasNot: page.locator(".facts") })).toHaveCount(0);
    const onPage = await current.evaluateAll((all) => all.map((details) => {
      const texts = (selector) =>
        [...details.querySelector(".facts").querySelectorAll(selector)].map((one) => one.textContent.trim());
      return { title: details.firstChild.textContent, labels: texts("dt"), rows: texts("dd > *") };
    }));
    expect(onPage).toHaveLength(inText.length);
    for (const { title, labels, rows } of inText) {
      expect(onPage).toContainEqual({ title: expect.stringContaining(title), labels, rows });
      unseen.delete(title.split(" ").find((word) => unseen.has(word)));
    }
  }
  expect([...unseen]).toEqual([]);
});

test("the header has a failed call's error and line, and a row its kernel", async ({ page, clleak }) => {
  for (const words of [["early_return"], ["early_return", "handled"]]) {
    await clleak.show(scenarios, ...words);
    await expect(page.locator("header")).toContainText(/CL_INVALID_KERNEL_ARGS.* at .*scenarios.cpp:\d+/);
    await expect(page.locator("#list > details > summary").last()).toContainText("kernel vector_add");
  }
});

test("nothing leaves a narrow window", async ({ page, clleak }) => {
  await page.setViewportSize({ width: 400, height: 800 });
  const report = clleak.save(...onFake("memory=200000000"), "working_set");
  await clleak.showSaved(report, clleak.file("other.json", clleak.save(...onFake(""), "ten_lines")));
  await page.locator("#band-lines button").first().click();
  await expect(page.locator("#list .facts").first()).toBeVisible();
  const outside = await page.locator("main *").evaluateAll((all) => all.filter((one) => {
    const { left, right, width } = one.getBoundingClientRect();
    return width > 0 && (left < 0 || right > 400);
  }).map((one) => one.outerText));
  expect(outside).toEqual([]);
});
