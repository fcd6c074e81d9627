//! Programs run across machines, on Temporal.
