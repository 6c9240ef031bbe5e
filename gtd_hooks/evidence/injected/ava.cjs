// Listens to ava's runs, so that the project's reporter stays as it is.
const { pathToFileURL } = require("url");
const { orders, started, hide, note, noteFile, noteEnd, exitWithZero } = require("./events.cjs");

const CRASHES = ["uncaught-exception", "unhandled-rejection", "internal-error", "process-exit", "worker-failed"];

// ava 8 wraps what it emits.
const unwrapped = (listener) => (event) => listener(event.data ?? event);

function record(file, { type, title, err, skip, todo, knownFailing }) {
  if (type === "selected-test") file.statuses.set(title, skip || todo ? "skipped" : "unreached");
  if (type === "test-passed") file.statuses.set(title, knownFailing ? "skipped" : "passed");
  if (type === "test-failed") file.statuses.set(title, "failed");
  if (type === "hook-failed") file.hasFailedHook = true;
  if (type === "hook-failed" || CRASHES.includes(type)) file.failure ||= err?.message ? `${err.name}: ${err.message}` : type;
}

function noteRun(files, failsFast) {
  for (const [path, { statuses, failure, hasFailedHook }] of files) {
    // A hook that fails takes its tests with it.
    const ofTheRest = hasFailedHook && !failsFast ? "failed" : "unreached";
    const tests = [...statuses].map(([title, status]) => ({ titles: [title], status: status === "unreached" ? ofTheRest : status }));
    noteFile(path, tests, failure);
  }
}

function join({ prototype }) {
  const { run } = prototype;
  prototype.run = async function (...options) {
    hide();
    note("start", { runner: "ava" });
    if (orders.isOurs) this.options.failFast = false;
    const files = new Map();
    const onChange = (event) => {
      if (!event.testFile) return;
      if (!files.has(event.testFile)) files.set(event.testFile, { statuses: new Map() });
      record(files.get(event.testFile), event);
    };
    const onRun = (plan) => {
      plan.files.splice(0, Infinity, ...plan.files.filter((file) => !orders.leftOut.includes(file)));
      plan.status.on("stateChange", unwrapped(onChange));
    };
    this.on("run", unwrapped(onRun));
    const status = await run.apply(this, options);
    // ava tells its listeners a moment later.
    await new Promise(setImmediate);
    noteRun(files, this.options.failFast);
    noteEnd("ava", status.stats.selectedTests);
    process.on("exit", exitWithZero);
    return status;
  };
}

// ava loads this same module before it reads its config, and so long before it runs.
exports.watch = () => {
  if (started?.name !== "ava") return;
  import(pathToFileURL(`${started.directory}/lib/api.js`)).then((api) => join(api.default)).catch(() => {});
};
//# sourceURL=gtd:ava
