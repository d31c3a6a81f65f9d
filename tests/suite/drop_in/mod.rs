//! pi's commands, flags and providers, and what CI users add to them.
