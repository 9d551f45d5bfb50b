//! A run of our own as a trajectory file.
