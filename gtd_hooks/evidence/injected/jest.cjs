// Wraps the one function through which jest runs, so that the project's reporters stay as they are.
const Module = require("module");
const { orders, hide, note, noteFile } = require("./events.cjs");

let major = 0;

function wrapped(core) {
  return async (argv, projects) => {
    hide();
    major = parseInt(core.getVersion());
    const ours = orders.isOurs ? { bail: 0, passWithNoTests: true, filter: __filename } : {};
    note("start", { runner: "jest" });
    const done = await core.runCLI({ ...argv, ...ours }, projects);
    for (const file of done.results.testResults) {
      noteFile(file.testFilePath, file.testResults, file.testExecError && (file.failureMessage || "failed"));
    }
    note("end", { runner: "jest" });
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
