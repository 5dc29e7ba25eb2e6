//! The agent kinds: how each is started, what it is told, and how its ending is read.
