// How the files here tell gtd of each test. Nothing in them may make a working command fail.
const fs = require("fs");

let orders = null;
try {
  orders = JSON.parse(fs.readFileSync(process.env.GTD_NODE, "utf8"));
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

function noteTest(file, titles, outcome, inline = false) {
  const name = titles.filter(Boolean).join(" > ");
  const times = (seen.get(file + name) || 0) + 1;
  seen.set(file + name, times);
  note("test", { file, name: times > 1 ? `${name} #${times}` : name, outcome, inline });
}

// jest and vitest report on a file in much the same shape.
function noteFile(file, tests, failure, inline = false) {
  if (failure && !tests.length) note("unloaded", { file, why: failure.slice(0, 2000) });
  else if (failure) noteTest(file, ["(outside any test)"], "failed");
  for (const { ancestorTitles, title, status } of tests) {
    noteTest(file, [...ancestorTitles, title], ["passed", "failed"].includes(status) ? status : "skipped", inline);
  }
}

// In a run of our own, the rest of the command must run too.
function exitWithZero() {
  if (orders.isOurs) process.exitCode = 0;
}

module.exports = { orders, giveUp, note, noteTest, noteFile, exitWithZero };
