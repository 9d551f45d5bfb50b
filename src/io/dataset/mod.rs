//! Training sets from tables, ARFF, LIBSVM and PROBEN1 files, and `.npz`.

mod arff;
mod cells;
mod classes;
mod contents;
mod ids;
mod libsvm;
mod npz;
mod obstacles;
mod options;
mod proben;
mod read;
mod roles;
mod survey;
mod table;
mod targets;

pub use options::ReadOptions;
