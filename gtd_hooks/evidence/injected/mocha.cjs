// Listens to mocha's runner, so that the project's reporter stays as it is.
const Module = require("module");
const path = require("path");
const { orders, hide, isHidden, note, noteTest, noteEnd } = require("./events.cjs");

function suitesIn(suite) {
  return [suite, ...suite.suites.flatMap(suitesIn)];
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
    const rest = failed.type === "hook" && failed.parent?.tests ? suitesIn(failed.parent).flatMap((suite) => suite.tests) : [];
    const unreported = rest.filter((test) => !reported.has(test));
    if (!unreported.length) reported.delete(failed);
    for (const test of unreported.length ? unreported : [failed]) report(test, "failed");
  });
  runner.on("end", () => end(runner.total));
}

let [hasStarted, hasEnded] = [false, false];

function start() {
  if (!hasStarted) note("start", { runner: "mocha" });
  hasStarted = true;
  hide();
}

function end(total) {
  if (!hasEnded) noteEnd("mocha", total);
  hasEnded = true;
}

// Gives mocha its files one at a time, to learn which does not load. Each step is that file's handler for errors.
function* oneAtATime(mocha) {
  const files = mocha.files.filter((file) => !orders.leftOut.includes(path.resolve(file)));
  for (const file of files) {
    mocha.files = [file];
    yield (error) => {
      note("unloaded", { file: path.resolve(file), why: String(error).slice(0, 2000) });
      if (orders.isOurs) return;
      end(0);
      throw error;
    };
  }
  mocha.files = files;
}

// Each function serves once, since a test may start a mocha of its own.
function join({ prototype }) {
  const { run, loadFiles, loadFilesAsync } = prototype;
  // From mocha 7.1 on. Before that, `run` loads the files.
  if (loadFilesAsync) {
    prototype.loadFilesAsync = async function (...options) {
      prototype.loadFilesAsync = loadFilesAsync;
      start();
      for (const onError of oneAtATime(this)) await loadFilesAsync.apply(this, options).catch(onError);
    };
  }
  prototype.run = function (done) {
    Object.assign(prototype, { run, loadFilesAsync });
    start();
    this.loadFiles = () => {
      for (const onError of oneAtATime(this)) {
        try {
          loadFiles.call(this);
        } catch (error) {
          onError(error);
        }
      }
    };
    if (orders.isOurs) this.options.bail = false;
    let runner = { total: 0 }; // With no tests, an old mocha ends before it returns one.
    runner = run.call(this, (failures) => {
      end(runner.total);
      done?.(orders.isOurs ? 0 : failures); // In a run of our own, the rest of the command must run too.
    });
    if (orders.isOurs) for (const suite of suitesIn(this.suite)) suite.bail(false);
    listenTo(runner);
    return runner;
  };
}

// mocha 3 has no `titlePath`. A module that is still loading has no `run`.
const canBeRead = (Mocha) => Mocha?.prototype?.run && Mocha.Test?.prototype.titlePath;

exports.watch = () => {
  const load = Module._load;
  let hasJoined = false;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (!hasJoined && /\bmocha(\.c?js)?$/.test(request) && !isHidden() && canBeRead(loaded)) {
      hasJoined = true;
      join(loaded);
    }
    return loaded;
  };
};
//# sourceURL=gtd:mocha
