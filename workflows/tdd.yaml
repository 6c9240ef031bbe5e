# Test first, with git as the judge: tests that fail, then code that makes them pass.
extends: ./quick.yaml

vars:
  # Globs, separated by spaces. Empty means the usual names of test files.
  testPaths: ""

states:
  idle:
    on: { "A .gtd/TODO.md": testing, "M .gtd/TODO.md": testing }

  testing:
    actor: agent
    prompt: ./prompts/testing.md
    allow: ["{{ vars.testPaths }}", .gtd/QUESTION.md]
    retry: { max: 3, otherwise: testing-answer, reset: [testing-answer, await-review] }
    on:
      "A .gtd/QUESTION.md": { to: testing-answer, describe: ask the person }
      "M .gtd/QUESTION.md": { to: testing-answer, describe: ask the person }
      "* **": { to: must-fail, describe: the tests are written }

  must-fail:
    actor: check
    check: { lint: "{{ vars.lintCommand }}", tests: "{{ vars.testCommand }}" }
    evidence: must-fail
    pass: testing
    fail: building

  testing-answer:
    actor: human
    message: ./messages/testing-answer.md
    on:
      "* !.gtd/**": { to: must-fail, describe: try the test that you wrote }
      "* **": { to: testing, describe: have the agent try again }
      C: { to: testing, describe: have the agent try again }

  building: &no-tests
    prompt: ./prompts/building-tdd.md
    allow: ["**", "!.gtd/TODO.md", "!{{ vars.testPaths }}"]
    on:
      "A .gtd/WRONG_TEST.md": { to: disputed, describe: a test is wrong }
      "M .gtd/WRONG_TEST.md": { to: disputed, describe: a test is wrong }

  fixing: *no-tests

  disputed:
    actor: human
    message: ./messages/disputed.md
    file: .gtd/WRONG_TEST.md
    on:
      "D .gtd/WRONG_TEST.md": { to: checking, describe: "the tests stand, as they are now" }
      "* **": { to: mending, describe: have the agent mend the test }
      C: { to: mending, describe: have the agent mend the test }

  mending:
    actor: agent
    prompt: ./prompts/mending.md
    allow: ["{{ vars.testPaths }}", .gtd/WRONG_TEST.md]
    on:
      "* **": { to: checking, describe: the test is mended }

  await-review:
    message: ./messages/await-review-tdd.md
    on:
      "M .gtd/TODO.md": { to: testing, describe: "ask for more, test first" }
