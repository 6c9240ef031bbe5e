// Every node process of a check loads this first.
try {
  // A runner that a test starts is not the project's own.
  if (require("./events.cjs").orders && !process.env.GTD_INSIDE_TESTS) {
    for (const runner of ["jest", "vitest", "node"]) require(`./${runner}.cjs`).watch();
  }
} catch {}
