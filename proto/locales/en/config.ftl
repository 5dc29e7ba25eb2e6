config-env-syntax = .env:{ $line }: write this line as NAME=value, with quotes around a value that has spaces
config-no-home = no home folder is known; set HOME or KAOS_STATE_DIR
config-bad-span = "{ $value }" is not a length of time; write it with a unit, such as "90s", "30m" or "2h"
config-bad-size = "{ $value }" is not a size; write it with a unit, such as "512M" or "2G"
config-bad-share = "{ $value }" is not a share; write it as a percentage above 0, such as "50%"
config-bad-money = "{ $value }" is not an amount of dollars above 0, such as 10 or 2.5
config-bad-hours = "{ $value }" is not a part of the day, such as "22:00-07:00"
config-bad-remote = "{ $value }" is not the name of a remote
config-newer-format = { $file } has format { $format }, which only a newer KAOS reads
config-bad-port = "{ $value }" is not a port number
config-too-large = the file is larger than 1 MiB
config-not-utf8 = this line is not valid UTF-8; save the file as UTF-8
config-unknown-key = unknown key "{ $key }"; the nearest known one is "{ $nearest }"
config-unknown-agent = no agent is called "{ $name }"; the nearest known one is "{ $nearest }"
config-no-command = agent "{ $name }" needs a command, such as command = ["/path/to/agent"]
config-empty-check = check "{ $name }" has no command in its run key
config-too-parallel = max_parallel may be { $most } at most
config-copy-outside = copy takes paths inside the project, and { $path } is not one

config-init-defaults = KAOS's settings. The lines that are commented out show the defaults.
config-init-key = An API key reaches an agent only if it is named here. Otherwise the agent's own login pays.
config-init-checks = Work lands only when all of these pass. They were detected from the project's files.
config-init-no-checks = No check was detected. Until there is one, all work waits for your review.
config-init-template =
    # ID: What is to be done

    {"**"}Depends on:** —
    {"**"}Priority:** normal

    Copy this file to ready/, give it an ID such as T01, and describe the work. Saving it starts it.
    In backlog/ it waits until you move it.

    ## Acceptance criteria

    - [ ] What must be true when it is done

    ## Questions

    {"*"}(the agent asks here)*

    ## Answers

    {"*"}(answer here, and the agent goes on)*
config-demo-before =
    This is the real daemon on four example tasks, in a scratch repository:
      { $project }
    The checks are real: cargo builds and tests each change before it lands.
    The agent is a script that writes prepared code. No model is called and nothing is spent.
    T01 and T02 run side by side, and T02's first attempt has a bug that the checks catch.
config-demo-after =
    What landed on main:
    { $commits }

    The reports are in { $project }/TASKS/reports
    T02-report.md shows the attempt that failed.

    To use KAOS on your own project:
      cargo install --locked --path kaosd && cargo install --locked --path kaosctl
      cd your-project
      kaosctl init      # settings, folders and a task template
      kaosctl doctor    # is the agent logged in, and do the checks pass?
      kaosd             # then save a task in TASKS/ready/, and see `kaosctl status`
