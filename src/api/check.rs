//! The independent checker.

pub use crate::proof::check::{
    BadNumber, Finding, NetworkPoint, Question, Refusal, Rejection, Statement, WORK, check,
    check_within,
};
