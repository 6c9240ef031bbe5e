// Adds a reporter to vitest's arguments.
const fs = require("fs");
const path = require("path");
const { orders, hide, note, noteFile, noteEnd, exitWithZero } = require("./events.cjs");

function testsIn(suite, titles = []) {
  return suite.tasks.flatMap((task) => {
    const own = [...titles, task.name];
    return task.tasks ? testsIn(task, own) : [{ titles: own, task }];
  });
}

// Once vitest has bailed out, it calls the remaining tests skipped. An older one gives a failed hook's tests no state.
function statusOf({ result, mode, fails }, hasBailed, hasFailed) {
  const state = result?.state ?? mode;
  if (state === "fail") return "failed";
  if (state === "pass") return fails ? "skipped" : "passed";
  return !hasBailed && (["skip", "todo"].includes(state) || hasFailed) ? "skipped" : "unreached";
}

function noteRun(files, mayBail) {
  const hasBailed = mayBail && files.some((file) => testsIn(file).some(({ task }) => task.result?.state === "fail"));
  for (const file of files) {
    const hasFailed = file.result?.state === "fail";
    const tests = testsIn(file).map(({ titles, task }) => ({ titles, status: statusOf(task, hasBailed, hasFailed) }));
    const hasOwnFailure = hasFailed && !tests.some((test) => test.status === "failed");
    const inline = fs.readFileSync(file.filepath, "utf8").includes("import.meta.vitest");
    noteFile(file.filepath, tests, hasOwnFailure && (file.result.errors?.[0]?.message || "failed"), inline);
  }
  noteEnd("vitest", files.flatMap((file) => testsIn(file)).length);
}

class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.configs = [vitest, ...vitest.projects].map(({ config }) => config);
    if (orders.isOurs) for (const config of this.configs) config.bail = 0;
  }

  // vitest 3 calls both, and others one of the two.
  onFinished() {
    this.onTestRunEnd();
  }

  onTestRunEnd() {
    if (this.hasEnded) return;
    this.hasEnded = true;
    try {
      noteRun(this.vitest.state.getFiles(), this.configs.some((config) => config.bail));
      process.on("exit", exitWithZero);
    } catch {}
  }
}

// A reporter in the arguments replaces those in the config, and a later step may need their files.
function writesReports(words) {
  const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
  return /outputFile|junit/.test([...configs.map((name) => fs.readFileSync(name, "utf8")), ...words].join());
}

exports.watch = () => {
  const [, program = "", ...words] = process.argv;
  if (!/^vitest(\.mjs)?$/.test(path.basename(program)) || ["bench", "list"].includes(words[0])) return;
  hide();
  const namesReporters = words.some((word) => word.startsWith("--reporter"));
  if ((!namesReporters && writesReports(words)) || words.includes("--")) return;
  globalThis[Symbol.for("gtd.vitest")] = Reporter;
  if (!namesReporters) process.argv.push("--reporter=default");
  // vite may refuse to load a file from outside the project, so the reporter is handed over in memory.
  process.argv.push(`--reporter=data:text/javascript;base64,${btoa('export default globalThis[Symbol.for("gtd.vitest")]')}`);
  if (orders.isOurs) process.argv.push(...orders.leftOut.map((file) => `--exclude=${path.relative(".", file)}`));
  note("start", { runner: "vitest" });
};
//# sourceURL=gtd:vitest
