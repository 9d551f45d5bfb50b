//! Overfly, DCBP and their baselines, on one network and one gradient.

mod aid;
mod dcbp;
mod early_stopping;
mod escape;
mod flight;
mod line_search;
mod predict;
mod rules;
mod run;
mod score;
mod search;
mod settings;
mod setup;
mod split;
mod targets;
mod tracker;
mod trained;

pub(crate) use flight::usual_rate;
pub use predict::{Prediction, predict};
pub use run::train;
pub(crate) use run::{Outcome, run};
pub use score::{Score, Scores};
pub use settings::{Goal, Method, Settings};
pub(crate) use setup::{
    Setup, has_badly_scaled_targets, is_badly_scaled, require_flight, require_memory, require_valid,
};
pub use split::{HeldOut, Split, split};
pub(crate) use targets::has_classes;
pub use trained::{EpochClusters, EpochCost, History, Stop, Trained};
