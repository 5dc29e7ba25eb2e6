//! JSON-RPC on the Unix socket: a thin front on the engine.
