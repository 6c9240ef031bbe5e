// How the files here tell gtd of each test. Nothing in them may make a working command fail.
const fs = require("fs");

let orders = null;
try {
  orders = JSON.parse(fs.readFileSync(process.env.GTD_NODE, "utf8"));
} catch {}

const append = fs.appendFileSync;

function note(event, details) {
  try {
    append(orders.events, JSON.stringify({ event, ...details }) + "\n");
  } catch {}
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

module.exports = { orders, note, noteTest, noteFile, exitWithZero };
