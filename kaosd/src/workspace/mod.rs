//! Git and the slot pool.
