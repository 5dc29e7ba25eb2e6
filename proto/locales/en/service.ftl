service-no-manager = cannot reach your systemd user manager: { $cause }
service-no-manager-hint = log in directly rather than through su or sudo; where there is no systemd, run kaosd in the foreground
service-no-repository = { $folder } is not a git repository
service-other-daemon = a daemon that is not the service already serves this project
service-other-daemon-hint = send it SIGTERM, which leaves its runs to the service, or run `kaosctl stop`
service-secret-left = { $name } was not copied. If the agent needs it, add the line { $name }=… to { $file } and install again.
service-unusable-path = systemd cannot take the path { $path }
service-file-heading = Written anew by each `kaosctl service install`. Your own variables go in the file named env.
service-failed = { $unit } is installed, but did not start
service-failed-hint = run kaosd here to see why, or `{ $command }`
service-not-installed = No service is installed for this project.
service-running = { $unit } is running.
service-not-running = { $unit } is not running ({ $state }).
service-disabled = It does not start at boot.
service-no-linger = It stops when you log out, since lingering is off.
