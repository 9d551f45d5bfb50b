//! Training sets from tables, PROBEN1 files and `.npz`.

mod contents;
mod npz;
mod options;
mod proben;
mod read;
mod roles;
mod table;
mod targets;

pub use options::ReadOptions;
