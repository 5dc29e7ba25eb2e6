rpc-no-reply = The daemon did not answer in time.
rpc-no-reply-hint = It may be suspended or stuck; its log may say why.
rpc-unreadable-reply = The daemon's reply could not be read: { $cause }
rpc-unreadable-reply-hint = kaosd and kaosctl may differ in version. Restart the daemon after an upgrade.
rpc-connection-lost = The connection to the daemon was lost.

rpc-not-json = The request is not JSON: { $cause }
rpc-not-a-request = This is not a JSON-RPC 2.0 request.
rpc-form = A request is one line, with only these members: {"{"}"jsonrpc": "2.0", "id": 1, "method": "task.get", "params": {"{"}"id": "T01"{"}}"}
rpc-no-method = There is no method { $name }.
rpc-nearest = Did you mean { $name }?
rpc-list-methods = rpc.discover lists the methods.
rpc-no-param = There is no parameter { $name }.
rpc-missing-param = The parameter { $name } is missing.
rpc-bad-param = The parameter { $name } is wrong: { $cause }
rpc-extra-params = There are too many parameters.
rpc-takes = { $method } takes: { $names }.
rpc-takes-nothing = { $method } takes no parameters.
rpc-internal = The daemon failed while answering; its log has the details.
rpc-no-streaming = HTTP cannot carry a subscription. Send it as a line on the Unix socket.

rpc-too-long = A request may have at most { $mib } MiB.
rpc-batch-too-long = A batch may have at most { $most } requests.
rpc-batch-reply-too-long = This call was not run, because the batch's replies had passed { $mib } MiB.
rpc-many-subscriptions = A connection may have at most { $most } subscriptions.
rpc-many-slow-calls = A connection may wait for at most { $most } calls at once.
rpc-many-connections = The daemon already has { $most } connections, and takes no more.
rpc-stalled = The connection was closed, because nothing was read from it for { $seconds } s.
rpc-stalled-hint = Subscribe again from the last seq or position.

rpc-other-user = This daemon belongs to another user.
rpc-other-user-hint = Run the command as that user: sudo -u '#{ $uid }' kaosctl …
rpc-inside-run = A process inside a run may not control the daemon.
rpc-inside-run-hint = Inside a run, use kaosctl ask or kaosctl add.
rpc-socket-taken = { $path } is in use, or is not a socket.
rpc-socket-taken-hint = Give this project a KAOS_SOCKET of its own, or leave it unset.
