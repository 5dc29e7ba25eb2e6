//! Running a process tree under a shim, within limits, until nothing of it is left.
