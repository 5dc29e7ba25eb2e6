rpc-no-reply = the daemon did not answer in time
rpc-no-reply-hint = it may be suspended or stuck; its log may say why
rpc-unreadable-reply = the daemon's reply could not be read: { $cause }
rpc-unreadable-reply-hint = kaosd and kaosctl may differ in version; restart the daemon after an upgrade
rpc-connection-lost = the connection to the daemon was lost

rpc-not-json = the request is not JSON: { $cause }
rpc-not-a-request = this is not a JSON-RPC 2.0 request
rpc-form = a request is one line, with only these members: {"{"}"jsonrpc": "2.0", "id": 1, "method": "task.get", "params": {"{"}"id": "T01"{"}}"}
rpc-no-method = there is no method { $name }
rpc-nearest = did you mean { $name }?
rpc-list-methods = rpc.discover lists the methods
rpc-no-param = there is no parameter { $name }
rpc-missing-param = the parameter { $name } is missing
rpc-bad-param = the parameter { $name } is wrong: { $cause }
rpc-extra-params = there are too many parameters
rpc-takes = { $method } takes: { $names }
rpc-takes-nothing = { $method } takes no parameters
rpc-internal = the daemon failed while answering; its log has the details
rpc-no-streaming = HTTP cannot carry a subscription; send it as a line on the Unix socket

rpc-too-long = a request may have at most { $mib } MiB
rpc-batch-too-long = a batch may have at most { $most } requests
rpc-batch-reply-too-long = this call was not run, because the batch's replies had passed { $mib } MiB
rpc-many-subscriptions = a connection may have at most { $most } subscriptions
rpc-many-slow-calls = a connection may wait for at most { $most } calls at once
rpc-many-connections = the daemon already has { $most } connections, and takes no more
rpc-stalled = the connection was closed, because nothing was read from it for { $seconds } s
rpc-stalled-hint = subscribe again from the last seq or position

rpc-other-user = this daemon belongs to another user
rpc-other-user-hint = run the command as that user: sudo -u '#{ $uid }' kaosctl …
rpc-inside-run = a process inside a run may not control the daemon
rpc-inside-run-hint = inside a run, use kaosctl ask or kaosctl add
rpc-socket-taken = { $path } is in use, or is not a socket
rpc-socket-taken-hint = give this project a KAOS_SOCKET of its own, or leave it unset
