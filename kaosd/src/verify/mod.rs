//! Checks, test results and guards.
