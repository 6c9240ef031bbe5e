# Plan with a person, build, check, and review piece by piece.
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
      "A .gtd/TODO.md": { to: grilling, describe: start a cycle }
      "M .gtd/TODO.md": { to: grilling, describe: start a cycle }

  grilling:
    actor: agent
    model: smart
    prompt: ./prompts/grilling.md
    file: .gtd/TODO.md
    mode: qa
    allow: [".gtd/**"]
    retry: { max: 3, otherwise: grilling-answer, reset: &people [grilling-answer, escalate, await-review] }
    on:
      "* **": { to: todo-validating, describe: the plan is written }

  todo-validating:
    actor: check
    script: ./scripts/todo-validating.sh
    on:
      "A .gtd/FORMAT.md": { to: grilling, describe: the plan is malformed }
      "M .gtd/FORMAT.md": { to: grilling, describe: the plan is still malformed }
      "* .gtd/SETTLED.md": { to: building, describe: the plan for feedback has no open question }
      "D .gtd/FORMAT.md": { to: grilling-answer, describe: the plan is well-formed now }
      C: { to: grilling-answer, describe: the plan is well-formed }

  grilling-answer:
    actor: human
    message: ./messages/grilling-answer.md
    file: .gtd/TODO.md
    mode: qa
    on:
      C: { to: building, describe: accept the plan }
      "* **": { to: grilling, describe: have the plan revised }

  building:
    actor: agent
    session: build
    prompt: ./prompts/building.md
    file: .gtd/TODO.md
    on:
      "A .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "M .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "* **": { to: checking, describe: the plan is carried out }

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
    pass: reviewing
    fail: fixing

  fixing:
    actor: agent
    session: build
    prompt: ./prompts/fixing.md
    file: .gtd/FEEDBACK.md
    retry: { max: 3, otherwise: escalate, reset: [building, fixing-answer, grilling-answer, escalate, await-review] }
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
      "A .gtd/ACCEPTED.md": { to: reviewing, describe: "accept the red check, with a reason" }
      "M .gtd/ACCEPTED.md": { to: reviewing, describe: "accept the red check, with a reason" }
      "* **": { to: checking, describe: "check again, with your fix or hint" }
      C: { to: checking, describe: check again }

  reviewing:
    actor: agent
    model: smart
    prompt: ./prompts/reviewing.md
    file: .gtd/REVIEW.md
    mode: review
    allow: [".gtd/**"]
    retry: { max: 3, otherwise: await-review, reset: *people }
    on:
      "* **": { to: review-validating, describe: the review guide is written }

  review-validating:
    actor: check
    script: ./scripts/review-validating.sh
    on:
      "A .gtd/FORMAT.md": { to: reviewing, describe: the review guide is malformed }
      "M .gtd/FORMAT.md": { to: reviewing, describe: the review guide is still malformed }
      "D .gtd/FORMAT.md": { to: await-review, describe: the review guide is well-formed now }
      C: { to: await-review, describe: the review guide is well-formed }

  await-review:
    actor: human
    message: ./messages/await-review.md
    file: .gtd/REVIEW.md
    mode: review
    on:
      "M .gtd/REVIEW.md": { to: review-deciding, approves: true, describe: hand in your ticks and notes }
      "* !.gtd/**": { to: grilling, describe: the agent goes on from your edits }
      "A .gtd/TODO.md": { to: grilling, describe: ask for more }
      "M .gtd/TODO.md": { to: grilling, describe: ask for more }
      "D .gtd/REVIEW.md": { to: idle, approves: true, describe: approve }
      "A .gtd/APPROVED.md": { to: idle, approves: true, describe: "approve, where there is no file to delete" }
      "M .gtd/APPROVED.md": { to: idle, approves: true, describe: "approve, where there is no file to delete" }
      "* **": { to: grilling, describe: ask for changes }
      C: { to: grilling, describe: ask for changes in the commit message }

  review-deciding:
    actor: check
    script: ./scripts/review-deciding.sh
    on:
      "A .gtd/TODO.md": { to: grilling, describe: there is feedback }
      "M .gtd/TODO.md": { to: grilling, describe: there is feedback }
      "D .gtd/REVIEW.md": { to: idle, describe: all is ticked and nothing added }
      C: { to: await-review, describe: there is no review to decide on }
