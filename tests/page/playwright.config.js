const path = require("path");
const { execFileSync } = require("child_process");

process.env.CLLEAK_BUILD = path.resolve(process.env.CLLEAK_BUILD || path.join(__dirname, "../../build"));

module.exports = {
  outputDir: path.join(process.env.CLLEAK_BUILD, "tests/page-results"),
  reporter: "list",
  workers: 1,
  // The limits only turn a hang into a failure.
  timeout: 120000,
  expect: { timeout: 30000 },
  use: {
    viewport: { width: 1280, height: 900 },
    launchOptions: { executablePath: execFileSync("which", ["chromium"]).toString().trim() },
  },
};
