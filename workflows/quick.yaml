# For a bug or a small change: build, check, review, squash.
vars:
  testCommand: ""
  lintCommand: ""

states:
  idle:
    initial: true
    unmatched: allow
    actor: human
    message: ./messages/idle.md
    file: .gtd/TODO.md
    drop: [".gtd/**"]
    on:
      "A .gtd/TODO.md": { to: building, describe: start a cycle }
      "M .gtd/TODO.md": { to: building, describe: start a cycle }

  building:
    actor: agent
    session: build
    prompt: ./prompts/building-quick.md
    file: .gtd/TODO.md
    # Deleting the request is how the person approves, so it is not the agent's to touch.
    allow: &not-the-request ["**", "!.gtd/TODO.md"]
    on:
      "A .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "M .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "* **": { to: checking, describe: the change is made }

  building-answer:
    actor: human
    message: ./messages/question.md
    file: .gtd/QUESTION.md
    on:
      "* **": { to: building, describe: answer in the file }
      C: { to: building, describe: answer in the commit message }

  checking:
    actor: check
    check: { lint: "{{ vars.lintCommand }}", tests: "{{ vars.testCommand }}" }
    pass: await-review
    fail: fixing

  fixing:
    actor: agent
    session: build
    prompt: ./prompts/fixing.md
    file: .gtd/FEEDBACK.md
    allow: *not-the-request
    retry: { max: 3, otherwise: escalate, reset: [building, fixing-answer, escalate, await-review] }
    on:
      "A .gtd/QUESTION.md": { to: fixing-answer, describe: ask the person }
      "M .gtd/QUESTION.md": { to: fixing-answer, describe: ask the person }
      "* **": { to: checking, describe: a fix is made }

  fixing-answer:
    actor: human
    message: ./messages/question.md
    file: .gtd/QUESTION.md
    on:
      "* **": { to: fixing, describe: answer in the file }
      C: { to: fixing, describe: answer in the commit message }

  escalate:
    actor: human
    message: ./messages/escalate.md
    file: .gtd/FEEDBACK.md
    on:
      "A .gtd/ACCEPTED.md": { to: await-review, describe: "accept the red check, with a reason" }
      "M .gtd/ACCEPTED.md": { to: await-review, describe: "accept the red check, with a reason" }
      "* **": { to: checking, describe: "check again, with your fix or hint" }
      C: { to: checking, describe: check again }

  await-review:
    actor: human
    message: ./messages/await-review-quick.md
    file: .gtd/TODO.md
    on:
      "* !.gtd/**": { to: building, describe: the agent goes on from your edits }
      "D .gtd/TODO.md": { to: squashing, approves: true, describe: approve }
      "A .gtd/APPROVED.md": { to: squashing, approves: true, describe: "approve, where there is no file to delete" }
      "M .gtd/APPROVED.md": { to: squashing, approves: true, describe: "approve, where there is no file to delete" }
      "* **": { to: building, describe: ask for changes }
      C: { to: building, describe: ask for changes in the commit message }

  squashing:
    actor: agent
    prompt: ./prompts/squashing.md
    file: .gtd/COMMIT_MSG.md
    allow: [".gtd/**"]
    on:
      "A .gtd/COMMIT_MSG.md": { to: done, describe: the message is written }
      "M .gtd/COMMIT_MSG.md": { to: done, describe: the message is written }

  done:
    commit: ./messages/commit.md
    drop: [".gtd/**"]
