## Starting and stopping
engine-serving = serving { $project }: { $count ->
    [one] { $count } task
   *[other] { $count } tasks
  } in { $folder }, landing on { $target }
engine-has-problems = problems in the task files: { $count } (kaosd check)
engine-no-tasks-folder = the folder { $folder } does not exist yet; create it, or correct tasks_dir
engine-no-tasks = no tasks
engine-already-running = kaosd is already running for { $project }
engine-already-running-hint = see it with `kaosctl status`, or end it with `kaosctl stop`
engine-running-elsewhere-hint = it has another state directory: it runs as another user, or with another KAOS_STATE_DIR or XDG_STATE_HOME
engine-state-inside = the state directory { $folder } is inside the project, where builds and `git clean` would meet it; set KAOS_STATE_DIR to a folder outside
engine-state-taken = the state directory { $folder } belongs to { $project }; give each project its own KAOS_STATE_DIR
engine-not-the-top = { $folder } has a TASKS folder, but KAOS serves the whole repository at { $project }
engine-not-the-top-hint = put tasks_dir = "{ $tasks }" in the kaos.toml there
engine-detached = no branch is checked out, so there is none to land work on
engine-detached-hint = check one out, or name it in kaos.toml: target = "main"
engine-stopping = the daemon is stopping

## Settings
engine-settings-loaded = the settings were reloaded
engine-settings-gone = kaos.toml is missing or empty; `kaosctl reload` goes on without it
engine-settings-kept = { $fault } (the last good settings stay in use)
engine-needs-restart = a new tasks_dir or port takes effect when the daemon restarts

## Why the queue stands
engine-paused = the queue is paused
engine-resumed = the queue goes on
engine-time-is-up = the time given to `resume --until` has come
engine-outside = three tasks failed for the same outside reason: { $reason }
engine-consent = this is another tool's backlog, so nothing starts until you agree: { $count ->
    [one] { $count } task
   *[other] { $count } tasks
  } would run and land on { $target }, spending up to ${ $task_usd } a task and ${ $day_usd } a day
engine-base-fails = the checks fail on { $target } before any agent has touched it: { $reason }; `kaosctl verify` shows their output
engine-base-checking = the checks are being tried on the target first
engine-git-fault = the repository cannot be read: { $cause }
engine-no-target = the target branch { $target } does not exist; create it, or set target in kaos.toml
engine-disk-low = less than { $floor } of disk is free (limits.free_disk)
engine-off-hours = it is outside the working hours
engine-agent-until = { $agent } is paused until { $time }: { $reason }
engine-agent-paused = { $agent } is paused: { $reason }
engine-agent-resumed = { $agent } goes on
engine-budget-reserved = running agents have reserved what is left of today's budget
engine-budget-spent = today's budget of ${ $day_usd } is spent; work goes on at midnight, or when budget.day_usd is raised

## Where a task is
engine-ready = ready, and waits for its turn
engine-not-selected = the `only` setting leaves it out
engine-in-backlog = in the backlog, which never starts by itself
engine-marked = marked { $state } in its file
engine-working = the agent is working, attempt { $attempt } of { $attempts }
engine-in-terminal = the agent is in a terminal
engine-log-is-a-screen = · in a terminal: `kaosctl attach` joins it, and `kaosctl logs --raw` replays it
engine-inspecting = the checker role is reading the diff
engine-frozen = its agent is frozen
engine-checking = its work is being checked
engine-queued = its work is in the merge queue

## Events
engine-tasks-read = the task files were read: { $count }
engine-started = { $agent } started on "{ $title }", attempt { $attempt }
engine-handed-in = the work goes to the checks
engine-finished = nothing more can run: { $done } of { $total } done{ $needy ->
    [0] {""}
    [one] , { $needy } needs you
   *[other] , { $needy } need you
  }
engine-push-failed = the push failed, and will be tried again: { $cause }
engine-commit-failed = statuses and reports were not committed: { $cause }
engine-notify-failed = the notify command failed: { $cause }
engine-notify-hung = it was killed after { $seconds } seconds
engine-commit-tasks = Record task statuses and reports

## Refusals
engine-refused = { $id } is { $state ->
    [review] in review
    [backlog] in the backlog
   *[other] { $state }
  }
engine-no-review = there is no work to review
engine-no-question = there is no question to answer
engine-no-agent = no agent is at work
engine-run-again = `kaosctl retry { $id }` runs it again on purpose
engine-landed-before = this text has landed before, so its status is done again
engine-cannot-start = { $id } cannot start: { $reason }
engine-illegal-move = { $id } cannot move from { $from } to { $to }
engine-closing = its run has just ended, and is being written down; try again
engine-none-ready = no task is ready
engine-never-ran = no agent has run on { $id }, or its logs have been cleared away
engine-no-such-turn = { $id } has no turn { $turn }
engine-not-landed = { $id } has no landed commit that still stands
engine-no-work = { $id } has no work to show
engine-until-passed = that time has passed
engine-empty-answer = the answer is empty
engine-empty-goal = the goal is empty
engine-empty-search = there is nothing to search for
engine-plan-title = Plan: { $goal }
