//! How a training set and a file of states were read, in sentences.
