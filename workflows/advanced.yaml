# For larger work: settle what and how, split it into tasks, and build and check each in turn.
vars:
  testCommand: ""
  lintCommand: ""

states:
  idle:
    initial: true
    unmatched: allow
    actor: human
    message: ./messages/idle-advanced.md
    file: .gtd/TODO.md
    drop: [".gtd/**"]
    on:
      "A .gtd/TODO.md": { to: grilling, describe: start from an idea }
      "A .gtd/ARCHITECTURE.md": { to: architecting, describe: start from a design sketch }
      "A .gtd/PLAN.md": { to: decompose, describe: start from a finished plan }
      "A .gtd/HEALTH.md": { to: fixing, describe: start from a failure }

  grilling:
    actor: agent
    model: smart
    prompt: ./prompts/grilling-advanced.md
    file: .gtd/TODO.md
    mode: qa
    validate: true
    allow: [".gtd/**"]
    on:
      "A .gtd/SETTLED.md": { to: settling, describe: the feedback is one task with no open question }
      "* **": { to: grilling-answer, describe: the requirements are written }

  settling:
    actor: check
    script: ./scripts/settling.sh
    on:
      "* .gtd/tasks/**": { to: picking, describe: the feedback is a task }
      "D .gtd/SETTLED.md": { to: grilling-answer, describe: the person must see the plan }

  grilling-answer:
    actor: human
    message: ./messages/grilling-answer.md
    file: .gtd/TODO.md
    mode: qa
    on:
      C: { to: architecting, describe: accept the requirements }
      "* **": { to: grilling, describe: have them revised }

  architecting:
    actor: agent
    model: smart
    prompt: ./prompts/architecting.md
    file: .gtd/ARCHITECTURE.md
    mode: qa
    validate: true
    allow: [".gtd/**"]
    on:
      "* **": { to: architecting-answer, describe: the design is written }

  architecting-answer:
    actor: human
    message: ./messages/architecting-answer.md
    file: .gtd/ARCHITECTURE.md
    mode: qa
    on:
      C: { to: decompose, describe: accept the design }
      "* **": { to: architecting, describe: have it revised }

  decompose:
    actor: agent
    prompt: ./prompts/decompose.md
    allow: [".gtd/**"]
    on:
      "* .gtd/tasks/**": { to: picking, describe: the tasks are written }

  picking:
    actor: check
    script: ./scripts/picking.sh
    retry: { max: 100, otherwise: escalate, reset: [grilling-answer, architecting-answer, escalate, await-review] }
    on:
      "D .gtd/NEXT.md": { to: reviewing, describe: the last task is done }
      "* .gtd/NEXT.md": { to: building, describe: a task is next }
      C: { to: reviewing, describe: there is no task }

  building:
    actor: agent
    session: build
    prompt: ./prompts/building-task.md
    file: .gtd/NEXT.md
    on:
      "A .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "M .gtd/QUESTION.md": { to: building-answer, describe: ask the person }
      "D .gtd/tasks/**": { to: checking, describe: the task is done and its file deleted }

  building-answer:
    actor: human
    message: ./messages/question.md
    file: .gtd/QUESTION.md
    on:
      "* **": { to: picking, describe: answer in the file }
      C: { to: picking, describe: answer in the commit message }

  fixing:
    actor: agent
    session: build
    prompt: ./prompts/fixing.md
    file: .gtd/FEEDBACK.md
    # A fix must not make a task go away unbuilt.
    allow: ["**", "!.gtd/tasks/**"]
    retry:
      max: 3
      otherwise: escalate
      reset: [building, fixing-answer, grilling-answer, architecting-answer, escalate, await-review]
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

  checking:
    actor: check
    check: { lint: "{{ vars.lintCommand }}", tests: "{{ vars.testCommand }}" }
    pass: picking
    fail: fixing

  escalate:
    actor: human
    message: ./messages/escalate.md
    file: .gtd/FEEDBACK.md
    on:
      "A .gtd/ACCEPTED.md": { to: picking, describe: "accept the red check, with a reason" }
      "M .gtd/ACCEPTED.md": { to: picking, describe: "accept the red check, with a reason" }
      "* **": { to: checking, describe: "check again, with your fix or hint" }
      C: { to: checking, describe: check again }

  reviewing:
    actor: agent
    model: smart
    prompt: ./prompts/reviewing.md
    file: .gtd/REVIEW.md
    mode: review
    validate: true
    allow: [".gtd/**"]
    on:
      "A .gtd/REVIEW.md": { to: await-review, describe: the review guide is written }
      "M .gtd/REVIEW.md": { to: await-review, describe: the review guide is written }

  await-review:
    actor: human
    message: ./messages/await-review-advanced.md
    file: .gtd/REVIEW.md
    mode: review
    on:
      "* !.gtd/**": { to: grilling, describe: the agent goes on from your edits }
      "A .gtd/TODO.md": { to: grilling, describe: ask for more }
      "M .gtd/TODO.md": { to: grilling, describe: ask for more }
      "D .gtd/REVIEW.md": { to: squashing, approves: true, describe: approve }
      "A .gtd/APPROVED.md": { to: squashing, approves: true, describe: "approve, where there is no file to delete" }
      "M .gtd/APPROVED.md": { to: squashing, approves: true, describe: "approve, where there is no file to delete" }
      "* **": { to: grilling, describe: ask for changes }
      C: { to: grilling, describe: ask for changes in the commit message }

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
