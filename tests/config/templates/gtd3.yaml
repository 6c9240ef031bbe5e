# A workflow in the style of gtd 3: fifteen states, with Eta in prompts, scripts and file names.
$schema: ./schema.json
vars:
  testCommand: sh test.sh
workflow:
  vars:
    todoFile: .gtd/TODO.md
    testCommand: npm test
  states:
    idle:
      actor: human
      initial: true
      message: Put an idea in <%= it.vars.todoFile %>.
      on:
        "* **": grilling
    grilling:
      actor: agent
      model: smart
      file: <%= it.vars.todoFile %>
      mode: qa
      prompt: |
        Plan this as <%= it.actor %>, leaving {{ braces }} alone:
        <%~ it.read(it.vars.todoFile) %>
      on:
        "* **": grilling-answer
    grilling-answer:
      actor: human
      message: Answer, or accept.
      on:
        C: { to: architecting, describe: Accept the plan. }
        "* **": grilling
    architecting:
      actor: agent
      prompt: Design it.
      on:
        "* **": architecting-answer
    architecting-answer:
      actor: human
      message: Answer, or accept.
      on:
        C: decompose
        "* **": architecting
    decompose:
      actor: agent
      prompt: Write tasks.
      on:
        "* .gtd/tasks/**": picking
    picking:
      actor: check
      script: |
        shopt -s nullglob
        tasks=(.gtd/tasks/*.md)
        if [ ${#tasks[@]} -gt 0 ]; then echo "${tasks[0]}" > .gtd/NEXT.md; else rm -f .gtd/NEXT.md; fi
      on:
        "D .gtd/NEXT.md": reviewing
        "* .gtd/NEXT.md": building
        C: reviewing
    building:
      actor: agent
      prompt: Build <%~ it.read(".gtd/NEXT.md").trim() %>.
      on:
        "* **": checking
    checking:
      actor: check
      script: |
        mkdir -p .gtd
        if out=$(<%~ it.vars.testCommand %> 2>&1); then rm -f .gtd/FEEDBACK.md; else echo "$out" > .gtd/FEEDBACK.md; fi
      on:
        "A .gtd/FEEDBACK.md": fixing
        "M .gtd/FEEDBACK.md": fixing
        "D .gtd/FEEDBACK.md": picking
        C: picking
    fixing:
      actor: agent
      retry:
        max: 3
        otherwise: escalate
      prompt: Fix it.
      on:
        "* **": checking
    escalate:
      actor: human
      message: Help.
      on:
        "* **": checking
    reviewing:
      actor: agent
      prompt: |
        Review.
        <% if (it.processDiff.trim()) { %>
        <%~ it.processDiff %>
        <% } %>
      on:
        "* **": await-review
    await-review:
      actor: human
      message: Review it.
      on:
        "D .gtd/REVIEW.md": squashing
        "* **": grilling
    squashing:
      actor: agent
      prompt: Write the message.
      on:
        "A .gtd/COMMIT_MSG.md": done
    done:
      commit: <%~ it.read(".gtd/COMMIT_MSG.md") %>
