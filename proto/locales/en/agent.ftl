agent-letter-blank = the text is empty
agent-mailbox-full = a run may leave at most { $letters } questions and tasks, and { $mib } MiB of them
agent-no-such-proposal = no task has been proposed as { $name }; add a task before those that depend on it
