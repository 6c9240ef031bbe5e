// A reporter for `node --test`, and what that reporter cannot see from outside a test file's process.
const fs = require("fs");
const { fileURLToPath } = require("url");
const { orders, hide, note, noteTest, noteEnd, exitWithZero } = require("./events.cjs");

function pathOf(file) {
  return file.startsWith("file:") ? fileURLToPath(file) : file;
}

module.exports = async function* (source) {
  const titles = [];
  const errors = new Map();
  let [total, wholeFiles] = [0, 0];
  note("start", { runner: "node --test" });
  for await (const { type, data } of source) {
    if (type === "test:stderr") errors.set(data.file, (errors.get(data.file) || "").slice(0, 2000) + data.message);
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:diagnostic" && /^tests \d+$/.test(data.message)) total = Number(data.message.slice(6));
    if ((type !== "test:pass" && type !== "test:fail") || !data.file) continue;
    const file = pathOf(data.file);
    const failed = type === "test:fail" && !data.todo;
    if (data.nesting === 0 && (file === data.name || file.endsWith(`/${data.name}`))) {
      // Node reports a whole file as one test if it had none, or if it crashed.
      wholeFiles += 1;
      if (failed) note("unloaded", { file, why: [...errors].find(([key]) => file.endsWith(key))?.[1] || "failed" });
    } else if (data.details?.type !== "suite") {
      const outcome = failed ? "failed" : data.skip || data.todo || data.expectFailure ? "skipped" : "passed";
      noteTest(file, [...titles.slice(0, data.nesting), data.name], outcome);
    }
  }
  noteEnd("node --test", total - wholeFiles);
  process.on("exit", exitWithZero);
};

module.exports.watch = () => {
  if (/test-isolation[=,]none/.test(process.execArgv)) hide();
  if (!process.env.NODE_TEST_CONTEXT) return;
  hide();
  const file = fs.realpathSync(process.argv[1]);
  if (orders.leftOut.includes(file)) process.exit(0);
  process.on("exit", function onExit(status) {
    const caller = new Error().stack.split(/at process\.exit .*\n/)[1];
    if (status === 0 && caller && !caller.split("\n")[0].includes("node:internal")) note("exit", { file });
  });
};
//# sourceURL=gtd:node
