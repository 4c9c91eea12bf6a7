// "Memory by line", in Chromium.
const { test, expect, built, scenarios, watchCharts, onFake } = require("./fixture");

// It owns the clock: 40 MiB for 7 s, with spikes at 1, 3 and 5 s, and 150 MiB from 8 s to 11 s.
async function showPhases(page, clleak) {
  await watchCharts(page);
  await clleak.show(...onFake("").slice(0, -1), built("tests/programs/clocked_memory"), "phases");
  await page.locator("#bands").scrollIntoViewIfNeeded();
}

// Where that time and size are in the window, and whether anything is painted there.
const pointAt = (page, seconds, mebibytes) => page.evaluate(([time, bytes]) => {
  const chart = window.charts[window.charts.length - 1];
  const [x, y] = [chart.toDomXCoord(time), chart.toDomYCoord(bytes)];
  const { left, top } = document.querySelector("#bands .plot").getBoundingClientRect();
  const copy = document.createElement("canvas").getContext("2d");
  for (const canvas of document.querySelectorAll("#bands canvas")) {
    copy.drawImage(canvas, -Math.floor(x), -Math.floor(y));
  }
  const isPainted = copy.getImageData(0, 0, 1, 1).data[3] > 200;
  return { at: [left + x, top + y], isPainted };
}, [seconds, mebibytes * 2 ** 20]);

const windows = (page) => page.evaluate(() => window.charts.map((chart) => chart.xAxisRange()));

test("each spike is drawn at its time, and is no plateau", async ({ page, clleak }) => {
  await showPhases(page, clleak);
  const painted = [[1.0001, 220], [3.0003, 320], [5.0005, 120], [6.5, 20], [9.5, 140]];
  const blank = [[1.2, 60], [3.2, 60], [5.2, 60], [7.5, 20], [9.5, 160], [11.5, 20]];
  for (const point of [...painted, ...blank]) {
    expect((await pointAt(page, ...point)).isPainted, String(point)).toBe(painted.includes(point));
  }
  await expect(page.locator("#band-lines")).not.toContainText("other lines");
});

test("the cursor has the time, the total and the line, and goes away", async ({ page, clleak }) => {
  await showPhases(page, clleak);
  const detail = page.locator("#band-detail");
  await page.mouse.move(...(await pointAt(page, 9.5, 100)).at);
  await expect(detail).toHaveText(/^At 9\.\d+ s: 150.0 MiB live\. .*cpp:\d+: 150.0 MiB$/);
  await expect(page.locator("#bands .cursor")).toBeVisible();
  await page.mouse.move(...(await pointAt(page, 9.5, 300)).at);
  await expect(page.locator("#moment")).toContainText("At 9.");
  await page.mouse.click(...(await pointAt(page, 1.0001, 200)).at);
  await expect(detail).toHaveText(/^At 1 s: 240.0 MiB live\. .*: 200.0 MiB$/);
  await expect(page.locator("#band-stack")).toContainText("// at: scratch");
  await page.mouse.move(0, 0);
  await expect(detail).toHaveText("");
  await expect(page.locator("#bands .cursor")).toBeHidden();

  await page.locator("#frames button").first().hover();
  await expect(page.locator("#frame-detail")).toContainText("all: 340.0 MiB");
  await page.mouse.move(0, 0);
  await expect(page.locator("#frame-detail")).toHaveText("");
});

test("it zooms with the other charts, by mouse or keys, in either theme", async ({ page, clleak }) => {
  await showPhases(page, clleak);
  const [whole] = await windows(page);
  await page.mouse.move(...(await pointAt(page, 2, 100)).at);
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, 4, 100)).at, { steps: 3 });
  await page.mouse.up();
  const zoomed = await windows(page);
  expect(zoomed[0][0]).toBeCloseTo(2, 1);
  expect(zoomed).toEqual(new Array(5).fill(zoomed[0]));
  await page.click("#theme");
  expect(await windows(page)).toEqual(zoomed);

  const chart = page.locator("#bands");
  await chart.press("0");
  expect(await windows(page)).toEqual(new Array(5).fill(whole));
  await chart.press("End");
  await chart.press("ArrowLeft");
  await chart.press("ArrowLeft");
  await expect(page.locator("#band-detail")).toHaveText(/^At 8\.05\d* s: 150.0 MiB live/);
});

test("other lines open into their lines", async ({ page, clleak }) => {
  await clleak.show(...onFake(""), "ten_lines");
  await expect(page.locator("#other-lines")).toBeHidden();
  await page.getByRole("button", { name: "other lines (3): up to 5.0 MiB" }).press("Enter");
  const lines = page.locator("#other-lines button");
  await expect(lines).toHaveText([/up to 3.0 MiB/, /up to 2.0 MiB/, /up to 1.0 KiB/]);
  await lines.first().press("Enter");
  await expect(page.locator("#band-stack")).toContainText("// at: eighth");
});

test("a line has all its callers, and released memory has a band", async ({ page, clleak }) => {
  await clleak.show(...onFake(""), "peak_through_callers");
  await page.getByRole("button", { name: "up to 20.0 MiB" }).click();
  await expect(page.locator("#band-stack summary")).toHaveText(new Array(5).fill(/: up to 4.0 MiB$/));
  await clleak.show(...onFake(""), "fill_and_release", "passes=20");
  await expect(page.locator("#band-lines")).toContainText("released, but held by commands: up to 40.0 MiB");
  await expect(page.locator("#process-facts")).toContainText("40.0 MiB with released memory held");
});

test("a brief peak is drawn and is in the flame graph, on a clean run too", async ({ page, clleak }) => {
  await clleak.show(scenarios, "brief_peak");
  await expect(page.locator("header")).toContainText("peak 128.0 MiB; 0 kernels launched");
  await expect(page.locator("#band-marks .peak")).toHaveText("peak: 128.0 MiB");
  const lines = page.locator("#band-lines button");
  await expect(lines.nth(0)).toContainText("up to 96.0 MiB");
  await lines.nth(1).press("Enter");
  await expect(page.locator("#band-stack")).toContainText("// at: table");
  await expect(page.locator("#measure")).toHaveValue("live bytes at the peak");
  await expect(page.locator("#frames button").first()).toHaveText("all: 128.0 MiB");
});

test("under --heap, the owners are stacked up to the process's memory", async ({ page, clleak }) => {
  await watchCharts(page);
  const report = clleak.save("--heap", ...onFake("fill_leak=20000"), "fill_each_frame", "heap");
  await clleak.showSaved(report);
  const legend = page.locator(".chart", { hasText: "Memory by owner" }).locator(".legend div");
  await expect(legend).toHaveText([/^OpenCL's objects: /, /^held by commands: /,
    /^the driver: up to \d\d\.\d MiB/, /^the program: up to 3\d\.\d MiB/, /^the rest: /]);
  const [isStacked, top] = await page.evaluate(() =>
    [window.charts[4].getOption("stackedGraph"), window.charts[4].yAxisRange()[1]]);
  expect(isStacked).toBe(true);
  expect(top).toBeGreaterThan(Math.max(...report.processes.at(-1).history.memory));
  await expect(page.locator("#verdict")).toContainText("heap_scenarios.cpp");

  await clleak.show(...onFake(""), "fill_each_frame");
  await expect(page.locator("#charts")).not.toContainText("Memory by owner");
});
