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
