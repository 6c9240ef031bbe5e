// How the files here tell gtd of each test. Nothing in them may make a working command fail.
// Each ends with a sourceURL, which keeps it out of the coverage that node measures.
const fs = require("fs");

let orders = null;
let additions = {};
try {
  orders = JSON.parse(fs.readFileSync(process.env.GTD_NODE, "utf8"));
  additions = JSON.parse(fs.readFileSync(orders.additions, "utf8"));
} catch {}

// Taken now, since a test may replace them.
const { openSync, writeSync, unlinkSync } = fs;
const { stringify } = JSON;

// gtd has made the file. To remove it needs no room, and says that results are lost.
function giveUp() {
  try {
    unlinkSync(orders.events);
  } catch {}
}

let descriptor = null;
let unwritten = "";

function note(event, details) {
  unwritten += stringify({ event, ...details }) + "\n";
  try {
    descriptor = descriptor || openSync(orders.events, fs.constants.O_WRONLY | fs.constants.O_APPEND);
    if (writeSync(descriptor, unwritten) < Buffer.byteLength(unwritten)) giveUp();
    unwritten = "";
  } catch {
    // The test may have put a fake in the place of the file system, so its result can wait for the next write.
    if (event !== "test") giveUp();
  }
}

// Titles need not differ, so a repeat gets a number.
const seen = new Map();
let read = 0;

function noteTest(file, titles, outcome, inline = false) {
  const name = titles.filter(Boolean).join(" > ");
  const times = (seen.get(file + name) || 0) + 1;
  seen.set(file + name, times);
  read += 1;
  note("test", { file, name: times > 1 ? `${name} #${times}` : name, outcome, inline });
}

function noteFile(file, tests, failure, inline = false) {
  if (failure && !tests.length) note("unloaded", { file, why: failure.slice(0, 2000) });
  else if (failure) note("test", { file, name: "(outside any test)", outcome: "failed" });
  for (const { titles, status } of tests) if (status !== "unreached") noteTest(file, titles, status, inline);
}

// `total` is the runner's own count of its tests.
function noteEnd(runner, total) {
  note("end", { runner, total, read });
  read = 0;
}

// The runner whose own program this process is, if any.
function startedRunner() {
  try {
    const [directory, name] = /.*\/node_modules\/(ava|jest|mocha|vitest)(?=\/)/.exec(fs.realpathSync(process.argv[1]));
    return { name, directory, version: JSON.parse(fs.readFileSync(`${directory}/package.json`, "utf8")).version };
  } catch {
    return null;
  }
}

const started = orders && startedRunner();

let isHidden = false;

// Call it as a runner starts. Its tests then see none of our variables, and their children do not load us.
function hide() {
  if (isHidden) return;
  isHidden = true;
  for (const [name, text] of Object.entries(additions)) {
    const value = process.env[name] || "";
    const start = value.indexOf(text);
    if (start < 0) continue;
    const [before, after] = [value.slice(0, start), value.slice(start + text.length)];
    if (before || after) process.env[name] = after ? before + after.slice(1) : before.slice(0, -1);
    else delete process.env[name];
  }
  // `node --test` hands NODE_OPTIONS to each file's process as arguments, and `fork` would hand them on.
  process.execArgv = process.execArgv.filter((word) => !(word.startsWith("--require=") && word.includes(__dirname)));
}

// In a run of our own, the rest of the command must run too.
function exitWithZero() {
  if (orders.isOurs) process.exitCode = 0;
}

module.exports = { orders, started, hide, isHidden: () => isHidden, note, noteTest, noteFile, noteEnd, exitWithZero };
//# sourceURL=gtd:events
