//! The merge queue, and the one function that moves the target.
