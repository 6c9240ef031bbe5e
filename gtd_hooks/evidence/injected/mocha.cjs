// Listens to mocha's runner, so that the project's reporter stays as it is.
const Module = require("module");
const path = require("path");
const { orders, hide, isHidden, note, noteTest } = require("./events.cjs");

function testsIn(suite) {
  return [...suite.tests, ...suite.suites.flatMap(testsIn)];
}

function listenTo(runner) {
  const reported = new Set();
  const report = (test, outcome) => {
    if (!reported.has(test)) noteTest(test.file || "", test.titlePath(), outcome);
    reported.add(test);
  };
  runner.on("pass", (test) => report(test, "passed"));
  runner.on("pending", (test) => report(test, "skipped"));
  runner.on("fail", (failed) => {
    // A hook that fails takes the rest of its suite with it.
    const rest = failed.type === "hook" && failed.parent?.tests ? testsIn(failed.parent) : [];
    const unreported = rest.filter((test) => !reported.has(test));
    if (!unreported.length) reported.delete(failed);
    for (const test of unreported.length ? unreported : [failed]) report(test, "failed");
  });
  runner.on("end", () => note("end", { runner: "mocha" }));
}

let hasStarted = false;

function start() {
  if (!hasStarted) note("start", { runner: "mocha" });
  hasStarted = true;
  hide();
}

// Each function serves once, since a test may start a mocha of its own.
function join({ prototype }) {
  const { run, loadFilesAsync } = prototype;
  prototype.loadFilesAsync = async function (...options) {
    prototype.loadFilesAsync = loadFilesAsync;
    start();
    // A suite takes this over from its parent as it is declared.
    if (orders.isOurs) this.bail(false);
    const files = this.files.filter((file) => !orders.leftOut.includes(path.resolve(file)));
    // One at a time, to learn which file does not load.
    for (const file of files) {
      this.files = [file];
      try {
        await loadFilesAsync.apply(this, options);
      } catch (error) {
        note("unloaded", { file: path.resolve(file), why: String(error).slice(0, 2000) });
        if (orders.isOurs) continue;
        note("end", { runner: "mocha" });
        throw error;
      }
    }
    this.files = files;
    this.lazyLoadFiles(true);
  };
  prototype.run = function (done) {
    Object.assign(prototype, { run, loadFilesAsync });
    start();
    if (orders.isOurs) this.bail(false);
    // In a run of our own, the rest of the command must run too.
    const runner = run.call(this, (failures) => done?.(orders.isOurs ? 0 : failures));
    listenTo(runner);
    return runner;
  };
}

exports.watch = () => {
  const load = Module._load;
  let hasJoined = false;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (!hasJoined && /\bmocha(\.c?js)?$/.test(request) && !isHidden() && loaded?.prototype?.runGlobalSetup) {
      hasJoined = true;
      join(loaded);
    }
    return loaded;
  };
};
//# sourceURL=gtd:mocha
