//! Boomerang tasks, and the resources that they use.
