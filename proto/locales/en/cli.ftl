cli-error = error:
cli-hint = hint:
cli-no-daemon = no daemon is running for { $project }
cli-no-daemon-hint =
    start one: { $command }
    or keep one running under systemd: kaosctl service install
cli-reconnecting = The daemon has gone. Waiting up to { $seconds } s for it to come back…
cli-stdin-not-text = standard input is not UTF-8 text
cli-params-not-json = the parameters must be a JSON object, such as '{"{"}"id": "T01"{"}"}'

cli-needs-you = Needs you
cli-running = Running
cli-waiting = Queued
cli-backlog = Backlog
cli-proposals = Proposed by agents
cli-done = Done
cli-cancelled = Cancelled
cli-landed = Landed
cli-problems = Problems in task files
cli-more = … and { $count } more: { $command }
cli-folded = { $count } tasks: { $command }
cli-no-tasks = No tasks yet. Save one in { $folder }/, or write one now:
cli-none-in-state = No task is in that state.
cli-none-ready = No task is ready. kaosctl status says why.
cli-parallel = { $count } at a time
cli-today = today { $spent } of { $budget }
cli-notional = { $usd } on subscription
cli-sandbox = sandbox on
cli-no-sandbox = no sandbox
cli-billing-api-key = { $agent }: API key
cli-billing-subscription = { $agent }: subscription
cli-billing-unmetered = { $agent } reports no cost, so only time and attempts bound it
cli-until = Until { $time }.

cli-phase-resuming = resuming
cli-phase-agent = agent
cli-phase-terminal = in a terminal
cli-phase-frozen = frozen
cli-phase-queued = merge queue
cli-phase-checking = checking
cli-phase-inspecting = inspecting
cli-phase-landing = landing
cli-attempt = attempt { $number }
cli-attempts = { $count } attempts
cli-tokens = { $count } tokens
cli-turn = Turn { $number }

cli-question = Question
cli-turns = Turns
cli-checks = Checks
cli-text = Text
cli-field-file = File
cli-field-depends-on = Depends on
cli-field-agent = Agent
cli-field-model = Model
cli-field-started = Started
cli-field-finished = Finished
cli-field-commit = Commit
cli-field-report = Report
cli-field-moves = Can move to

cli-goes-on = The task goes on. kaosctl wait { $id } follows it, and kaosctl cancel { $id } ends it.
cli-settled = Nothing more can run.
cli-attached = Attached to { $id }. { $key } detaches.
cli-detached = Detached; the agent goes on. To return: kaosctl attach { $id }
cli-headless = This agent has no terminal. To step in: kaosctl attach --take-over { $id }

cli-since = Since { $time }
cli-landed-count = { $count } landed
cli-agent-time = agents worked { $time }
cli-no-history = No task has run yet.
cli-no-match = Nothing matches.
cli-search-cut = These are only the first { $count } matches.
cli-after = after { $tasks }
cli-also-after = also after { $tasks }
cli-diff-cut = The patch was too long to send whole. For all of it: { $command }

cli-verifying = Running the checks…
cli-verified-against = Its base is { $commit }.
cli-verified = { $commit } passes.
cli-not-verified = { $commit } does not pass.
cli-tests-passed = { $count } passed
cli-tests-failed = { $count } failed
cli-tests-skipped = { $count } skipped

cli-paused = Paused. Running tasks go on, and no other starts.
cli-resumed = Resumed.
cli-resumed-until = Resumed until { $time }.
cli-reloaded = The settings were read again.
cli-stopped = The daemon has stopped.

cli-no-title = the task has no title, so it was not added
cli-no-title-hint = its first line is the title; or: kaosctl add "TITLE" --body "TEXT"
cli-stdin-unread = Standard input was not read. To take the task's text from it, add: --body -
cli-editor-failed = the editor ({ $editor }) failed, so the task was not added
cli-draft-kept = what you wrote is kept: kaosctl add < { $file }
cli-written-to = Added { $file }
cli-proposed = Proposed as { $name }. It goes to the backlog when this run ends.
cli-asked = Noted. End your turn now; a person will reply.
cli-sent-back = Noted. End your turn now; the work goes back to its agent.
cli-not-in-run = kaosctl ask is for an agent, inside its run
cli-not-in-run-hint = to answer an agent's question: kaosctl answer ID "TEXT"

cli-no-kaosd = there is no kaosd at { $path }
cli-no-kaosd-hint = install kaosd and kaosctl into the same folder
cli-doctoring = Trying the agent, git and the checks…
cli-init-created = Created
cli-init-kept = Already there, and left alone
cli-init-checks = Work lands only if these pass
cli-init-no-checks = No checks were found. Until the project has some, all work waits for your review. Name them under [[checks]] in kaos.toml.
cli-init-next = Next
cli-init-git = this folder is not a git repository yet
cli-init-doctor = try the agent, git and the checks
cli-init-start = start the daemon, in a terminal of its own
cli-init-add = write the first task
