// The page of a report that has several processes, in Chromium.
const { test, expect, onFake } = require("./fixture");

// Runs of one program with other arguments, as the ranks of one job on two hosts.
function showRuns(clleak, ...runs) {
  const [first, ...others] = runs.map((words, rank) => {
    const report = clleak.save(...onFake(""), ...words.split(" "));
    Object.assign(report.processes[0], { pid: 100 + rank, rank: String(rank), host: `node${rank % 2}` });
    return report;
  });
  return clleak.showSaved(first, ...others.map((report, i) => clleak.file(`${i}.json`, report)));
}

test("processes are listed, and a finding has its count for each", async ({ page, clleak }) => {
  await showRuns(clleak, "wrapped_leak frames=3", "wrapped_leak frames=5", "three_buffers");
  await expect(page.locator("#process-rows tr").nth(1).locator("td")).toHaveText(
    [/scenarios wrapped_leak frames=5$/, "101", "1", "node1", "exited with status 0", /B$/, "1"]);
  await expect(page.locator("#command")).toHaveText("3 processes: scenarios");
  for (const word of ["frames=5", "pid 101", "node1"]) {
    await page.fill("#filter", word);
    await expect(page.locator("#shown")).toHaveText("1 of 2");
  }
  await expect(page.locator(".shares li")).toHaveText([
    /^3 .*in scenarios wrapped_leak frames=3 \(rank 0, pid 100 on node0\)$/,
    /^5 .*in scenarios wrapped_leak frames=5 \(rank 1, pid 101 on node1\)$/]);
  await expect(page.locator("#list .facts")).toContainText("3 in rank 0 and 5 in rank 1");
  await page.fill("#filter", "three_buffers");
  await expect(page.locator("#list > details > summary")).toContainText("in scenarios three_buffers (rank 2");
});

test("one chooser narrows the charts, the findings and the flame graph", async ({ page, clleak }) => {
  await showRuns(clleak, "brief_peak", "three_buffers", "ten_lines");
  await expect(page.locator("select[id*=process]")).toHaveCount(1);
  await page.selectOption("#process", "2");
  await expect(page.locator("#command")).toHaveText(/scenarios ten_lines$/);
  await expect(page.locator(".whose")).toHaveText([/ten_lines/, /ten_lines/]);
  await expect(page.locator("#band-marks .peak")).toHaveText("peak: 54.0 MiB");
  await expect(page.locator("#shown")).toHaveText("0 of 1");
  await expect(page.locator("#frames button").first()).toHaveText("all: 54.0 MiB");
  await page.locator("#process-rows button").nth(1).click();
  await expect(page.locator("#process")).toHaveValue("1");
  await expect(page.locator("#shown")).toHaveText("1 of 1");
});

test("the flame graph adds up no separate peaks", async ({ page, clleak }) => {
  await showRuns(clleak, "ten_lines", "brief_peak", "brief_peak");
  await expect(page.locator("#measure")).toHaveValue(/^live bytes at the peak, in scenarios brief_peak/);
  await expect(page.locator("#frames button").first()).toHaveText("all: 128.0 MiB");
});

test("the flame graph keeps apart functions of one name in two files", async ({ page, clleak }) => {
  const report = clleak.save(...onFake(""), "ten_lines");
  const inFile = (file, bytes) => ({ object: "buffer", count: 1, bytes,
    stack: [{ function: "<module>", file, line: 9, module: "python", offset: "0x0" }] });
  report.processes[0].peak = { bytes: 600, paths: [inFile("/a/large.py", 500), inFile("/a/small.py", 100)] };
  await clleak.showSaved(report);
  await expect(page.locator("#frames button", { hasText: "<module>" })).toHaveText(
    ["<module>:9 in large.py: 500 B", "<module>:9 in small.py: 100 B"]);
});

test("long commands are told apart by the arguments that differ", async ({ page, clleak }) => {
  const runs = [["three_buffers", "blur"], ["overwritten_event", "sharpen"]];
  const [first, second] = runs.map(([name, filter]) => {
    const report = clleak.save(...onFake(""), name);
    report.processes[0].command = ["/bin/ffmpeg", ...new Array(20).fill("-option"), "-vf", filter];
    return report;
  });
  await clleak.showSaved(first, clleak.file("second.json", second));
  await expect(page.locator("#list > details > summary")).toHaveText(
    [/buffers.* in ffmpeg \.\.\. -vf blur \(pid/, /event.* in ffmpeg \.\.\. -vf sharpen \(pid/]);
});
