agent-letter-blank = the text is empty
agent-mailbox-full = a run may leave at most { $letters } questions and tasks, and { $mib } MiB of them
agent-no-such-proposal = no task has been proposed as { $name }; add a task before those that depend on it
agent-mailbox-unreadable = the agent's mailbox may hold a question, but cannot be read: { $cause }

agent-ended = the agent { $how }
agent-interrupted = it was interrupted
agent-gave-up = the agent gave up: { $detail }
agent-unknown = the settings have no agent named { $agent }
agent-no-start = agent { $agent } does not start: { $detail }
agent-no-start-remedy = run { $program } yourself to see why; it may need an update
agent-missing = { $program } was not found
agent-missing-remedy = install { $program } on the daemon's PATH, or give its path as command under [agents.{ $agent }] in kaos.toml
agent-not-logged-in = agent { $agent } is not logged in: { $detail }
agent-log-in = log in with: { $login }
agent-key-not-passed = { $variable } is set, but a key reaches an agent only through pass_env; to pay with it, add pass_env = ["{ $variable }"] under [agents.{ $agent }] in kaos.toml, or else log in with: { $login }
agent-key-refused = { $variable } was passed to it; put a valid one in the daemon's environment and restart the daemon
agent-unpaid = the account of agent { $agent } cannot pay: { $detail }
agent-unpaid-remedy = add credit or raise the limit with the provider
agent-unknown-model = agent { $agent } cannot use its model: { $detail }
agent-unknown-model-remedy = correct the model of the role, or under [agents.{ $agent }], in kaos.toml
agent-unknown-task-model = the task's Model cannot be used: { $detail }

agent-denial-allow = to allow it, add allow = [{ $entry }] under [agents.{ $agent }] in kaos.toml
agent-denial-writable = to allow it, add `writable = [{ $entry }]` to kaos.toml
agent-denial-checkout = that is your checkout; an agent must work in its own clone
agent-denial-sensitive = Claude Code lets only a person approve this file; kaosctl attach --take-over opens the task in a terminal
agent-denial-write = the sandbox refused a write: to allow it, add `{ $line }` to kaos.toml

agent-began = model { $model }
agent-more-lines = … { $count ->
        [one] 1 more line
       *[other] { $count } more lines
    }
agent-retrying = the API answered { $error }; trying again
agent-retrying-unanswered = the API did not answer; trying again
agent-spent = ${ $usd }, tokens: { $input } in, { $output } out
agent-tokens-so-far = tokens in this conversation: { $input } in, { $output } out
agent-in-terminal = The agent ran in a terminal.

agent-topic = agent { $agent }
agent-found = { $program } is there
agent-ready = { $program } is there and logged in
agent-ready-with-key = { $program } is there, and an API key pays for it
agent-relies-on = { $program } is there; it has no login of its own, and relies on { $variables }
agent-logged-out = { $program } is not logged in
