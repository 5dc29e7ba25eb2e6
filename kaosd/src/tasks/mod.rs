//! Task files: reading, editing and watching them.
