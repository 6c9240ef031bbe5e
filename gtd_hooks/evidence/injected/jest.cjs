// Wraps the one function through which jest runs, so that the project's reporters stay as they are.
const fs = require("fs");
const Module = require("module");
const { orders, hide, note, noteFile, noteEnd } = require("./events.cjs");

let major = 0;

// Before version 30, jest does not say which tests are expected to fail. It does say where each is declared.
function isDeclaredFailing(source, location) {
  if (!location || !source.includes(".failing")) return false;
  const above = source.split("\n", location.line).join("\n");
  return /failing/.test(above.match(/(?<![.\w])(?:f?it|test)(?:\s*\.\w+)*(?=[(`<])/g)?.pop());
}

function testsIn({ testFilePath, testResults }) {
  const source = major < 30 && fs.existsSync(testFilePath) ? fs.readFileSync(testFilePath, "utf8") : "";
  return testResults.map(({ ancestorTitles, title, status, failing, location }) => {
    const counts = status === "failed" || (status === "passed" && !failing && !isDeclaredFailing(source, location));
    return { titles: [...ancestorTitles, title], status: counts ? status : "skipped" };
  });
}

function wrapped(core) {
  return async (argv, projects) => {
    hide();
    major = parseInt(core.getVersion());
    const ours = orders.isOurs ? { bail: 0, passWithNoTests: true, filter: __filename } : {};
    if (major === 28 || major === 29) ours.testLocationInResults = true;
    note("start", { runner: "jest" });
    const done = await core.runCLI({ ...argv, ...ours }, projects);
    for (const file of done.results.testResults) {
      noteFile(file.testFilePath, testsIn(file), file.testExecError && (file.failureMessage || "failed"));
    }
    noteEnd("jest", done.results.numTotalTests);
    if (orders.isOurs) done.results.success = true; // So that the rest of the command runs too.
    return done;
  };
}

// This module is also jest's filter, whose answer has another shape before version 30.
module.exports = (paths) => {
  const leftOut = new Set(orders.leftOut);
  return { filtered: paths.filter((path) => !leftOut.has(path)).map((test) => (major < 30 ? { test } : test)) };
};

module.exports.watch = () => {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    return request === "@jest/core" && loaded.runCLI ? { __esModule: true, ...loaded, runCLI: wrapped(loaded) } : loaded;
  };
};
//# sourceURL=gtd:jest
