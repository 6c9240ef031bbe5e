// Adds vitest's JSON reporter to its arguments.
const fs = require("fs");
const path = require("path");
const { orders, hide, giveUp, note, noteFile, exitWithZero } = require("./events.cjs");

// A reporter in the arguments replaces those in the config, and a later step may need their files.
function writesReports(words) {
  const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
  const config = configs.map((name) => fs.readFileSync(name, "utf8")).join();
  return /outputFile|junit/.test(config) || /outputFile|reporter[= ]json/.test(words.join(" "));
}

// After a crash there is no report, although there is room for one.
function filesIn(report) {
  try {
    if (fs.existsSync(report)) return JSON.parse(fs.readFileSync(report)).testResults;
    fs.writeFileSync(report, "{}");
  } catch {
    giveUp();
  }
}

function noteReport(report) {
  const files = filesIn(report);
  if (!files) return;
  for (const { name, status, message, assertionResults } of files) {
    const inline = fs.readFileSync(name, "utf8").includes("import.meta.vitest");
    const failed = status === "failed" && !assertionResults.some((test) => test.status === "failed");
    noteFile(name, assertionResults, failed && (message || "failed"), inline);
  }
  note("end", { runner: "vitest" });
  exitWithZero();
}

exports.watch = () => {
  const [, program = "", ...words] = process.argv;
  if (!/^vitest(\.mjs)?$/.test(path.basename(program)) || ["bench", "list"].includes(words[0])) return;
  hide();
  if (writesReports(words) || words.includes("--")) return;
  const report = `${orders.events}.${process.pid}`;
  if (!words.some((word) => word.startsWith("--reporter"))) process.argv.push("--reporter=default");
  process.argv.push("--reporter=json", `--outputFile.json=${report}`);
  if (orders.isOurs) process.argv.push(...orders.leftOut.map((file) => `--exclude=${path.relative(".", file)}`));
  note("start", { runner: "vitest" });
  process.on("exit", () => {
    try {
      noteReport(report);
    } catch {}
  });
};
//# sourceURL=gtd:vitest
