tasks-unknown-status = unknown status "{ $status }"
tasks-unknown-status-hint = write one of: backlog, pending, running, waiting, review, done, failed, cancelled
tasks-two-statuses = a second status, "{ $status }", beside "{ $other }" on line { $line }
tasks-two-statuses-hint = keep one, or make them agree; if the second is another task's, mend that task's heading
tasks-status-sign = "{ $text }" may be meant as a status, and the task has no other
tasks-status-sign-hint = give the task a line of its own, such as "**Status:** done" or "**Status:** pending"
tasks-empty = task { $id } is empty
tasks-empty-hint = write what is to be done below its title
tasks-unclosed = this code fence or comment is never closed
tasks-unclosed-hint = close it; until then the tasks from here on are held
tasks-bad-id = "{ $id }" cannot be an ID
tasks-bad-id-hint = use up to 100 letters, digits, hyphens and single dots, such as T01
tasks-no-id = "{ $heading }" has a status but no ID, so it is not a task
tasks-no-id-hint = start the heading with an ID, such as "T01:"
tasks-repeated-id = this file has more than one task { $id }
tasks-repeated-id-hint = give each an ID of its own
tasks-two-files = task { $id } is also in { $file }, with another text
tasks-two-files-hint = delete or rename one of the two files
tasks-bad-value = { $field } cannot be "{ $value }"
tasks-timeout-hint = write a length of time with its unit, such as 90s, 30m or 2h
tasks-accept-hint = write one command in backticks, such as `cargo test login`
tasks-globs-hint = write up to 200 patterns in backticks, such as `tests/*.rs`
tasks-missing-dependency = { $id } depends on { $target }, which does not exist
tasks-missing-hint = correct the ID, add that task, or remove the dependency
tasks-ambiguous-dependency = { $id } depends on { $target }, which fits several tasks
tasks-unclear-dependency = the dependency "{ $text }" names no task
tasks-unclear-hint = list task IDs, with remarks in parentheses, or write "none"
tasks-bad-range = the range from { $from } to { $to } is reversed, too long or not understood
tasks-too-many-dependencies = there are more than { $limit } dependencies in all
tasks-range-hint = name only the tasks that come directly before this one
tasks-cycle = dependency cycle: { $members }
tasks-cycle-hint = remove one of these dependencies
tasks-implied-cycle-hint = a task with no dependency field waits for those above it; give it one ("Depends on: none"), or reorder the tasks

tasks-unreadable = cannot be read: { $cause }
tasks-unreadable-hint = mend it, or move it out of the tasks folder
tasks-not-a-file = it is not a regular file
tasks-bad-name = its name is not valid UTF-8
tasks-too-deep = it is more than { $limit } folders deep
tasks-read-twice = it leads to what is already read through { $other }
tasks-full = there are { $limit } tasks already, which is the limit
tasks-not-text = this is not valid { $encoding } text
tasks-not-text-hint = save the file as UTF-8; KAOS does not change it until then
tasks-zero-byte = this line holds a zero byte, so the file is damaged, or is UTF-16 with no byte order mark
tasks-no-folder = there is no such folder
tasks-no-folder-hint = create it, or name yours with tasks_dir in kaos.toml
tasks-too-large = the file is larger than { $limit } MiB
tasks-too-many-lines = the file has more than { $limit } lines
tasks-crowded = the file has more than { $limit } tasks
tasks-split-hint = split it into several files
tasks-too-many = there are more than { $limit } tasks, so files from this one on are left out
tasks-too-many-entries = the tasks folder has more than { $limit } files, so the rest are left out
tasks-too-many-hint = move what is finished out of the tasks folder
tasks-cannot-watch = changes here are not noticed: { $cause }
tasks-cannot-watch-hint = raise fs.inotify.max_user_watches or max_user_instances with sysctl, and start KAOS again

tasks-not-found = there is no task { $id }
tasks-not-found-hint = "kaosctl status" lists the tasks
tasks-near-hint = did you mean { $names }?
tasks-ambiguous = { $id } fits several tasks
tasks-ambiguous-hint = name one with its file: { $names }
tasks-cannot-edit = task { $id } in { $file } cannot be changed without harm to its text
tasks-cannot-edit-hint = give it a line of its own such as "**Status:** pending", and run "kaosd check"
tasks-keeps-changing = { $file } is being written to all the time, so KAOS left it alone
tasks-in-the-way = { $file } cannot move, because { $other } is in the way
tasks-link-would-break = { $file } is a link that would break in another folder
tasks-needs-title = a task needs a title
tasks-cannot-add = the task's { $field } cannot be written to { $file } so that it reads back the same
tasks-cannot-add-hint = Agent and Model are names, Priority is a word such as high or low, and Accept is one line

tasks-waits-for = waits for { $names }
tasks-in-state = { $id } ({ $state ->
        [backlog] in the backlog
        [waiting] waiting for an answer
        [review] in review
        [failed] failed
        [cancelled] cancelled
       *[done] done
    })
tasks-landed = its work has already landed
tasks-copy-of = another copy of the task in { $file }
tasks-hint = hint: { $hint }
tasks-skipped = note: { $file } holds no task (a task starts like "## T01: Title" or "- [ ] T001 Title")
tasks-skipped-more = note: more files with no task: { $count }
tasks-summary = { $tasks } { $tasks ->
        [one] task
       *[other] tasks
    }: { $ready } ready, { $blocked } blocked, { $done } done; { $problems ->
        [0] no problems
        [one] 1 problem
       *[other] { $problems } problems
    }

tasks-under-heading = This item of a checklist stands under "{ $heading }". Do this item only.
tasks-documents = Read these documents for context: { $files }. If your working copy lacks them, they are in { $folder }.
tasks-part-of = It is a part of task { $id }: { $title }
tasks-has-subtasks = Its subtasks are separate tasks that come before it. Finish what they leave.
