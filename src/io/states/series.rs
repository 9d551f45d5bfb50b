//! Which files of a folder are the checkpoints of a run.

use super::layers::has_network;
use crate::base::error::{Result, error, in_file, refuse};
use crate::base::natural;
use crate::base::words::listed;
use crate::io::{Arrays, arrays, pickle, source};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Files that hold an array of the whole run, under its name.
const WHOLE_RUN: [&str; 4] = ["batches.npy", "lr.npy", "step.npy", "t.npy"];

/// The names in a folder, each list in natural order.
pub struct Listing {
    /// One for each row; at least one.
    pub checkpoints: Vec<String>,
    pub whole_run: Vec<String>,
    pub others: Vec<String>,
}

impl Listing {
    pub fn of(folder: &Path) -> Result<Self> {
        let mut names = Vec::new();
        for entry in folder.read_dir().map_err(source::unreadable)? {
            names.push(
                entry.map_err(source::unreadable)?.file_name().to_string_lossy().into_owned(),
            );
        }
        names.sort_by(|one, other| natural::compare(one, other));
        let checkpoints = checkpoints(folder, &names)?;
        names.retain(|name| {
            checkpoints.binary_search_by(|own| natural::compare(own, name)).is_err()
        });
        let (whole_run, others) =
            names.into_iter().partition(|name| WHOLE_RUN.contains(&name.as_str()));
        Ok(Self { checkpoints, whole_run, others })
    }
}

/// The files that are read when this folder is given as a run or as a state.
pub fn checkpoint_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let Listing { checkpoints, whole_run, .. } = in_file(folder, || Listing::of(folder))?;
    Ok(checkpoints.iter().chain(&whole_run).map(|name| folder.join(name)).collect())
}

/// The one numbered series of files that holds a network, beside which `best.npz` or `config.json`
/// is no row. Without a series, all the files that hold a network.
fn checkpoints(folder: &Path, names: &[String]) -> Result<Vec<String>> {
    // A name with a dot in front is an editor's, a system's or an unfinished file.
    let is_candidate = |name: &&String| {
        !name.starts_with('.') && arrays::ENDINGS.contains(&source::format(name.as_ref()).as_str())
    };
    let mut by_pattern = BTreeMap::<String, Vec<String>>::new();
    for name in names.iter().filter(is_candidate) {
        by_pattern.entry(natural::pattern(name)).or_default().push(name.clone());
    }
    let (series, singles) = by_pattern.into_values().partition(|group| group.len() > 1);
    match &with_networks(folder, series)?[..] {
        [] => {}
        [only] => return Ok(only.clone()),
        several => refuse!(
            Ambiguous,
            "holds several series of checkpoints, which start with {}; keep one to a folder",
            listed(several.iter().map(|series| &series[0]))
        ),
    }
    let is_pickle = |ending: &&str| pickle::ENDINGS.contains(&ending.to_lowercase().as_str());
    let pickled =
        names.iter().filter_map(|name| Path::new(name).extension()?.to_str()).find(is_pickle);
    let mut singles = with_networks(folder, singles)?.concat();
    singles.sort_by(|one, other| natural::compare(one, other));
    match pickled {
        _ if !singles.is_empty() => Ok(singles),
        Some(ending) => Err(pickle::folder_refusal(folder, ending)),
        None => Err(error!(
            Format,
            "holds no checkpoint, which is a .safetensors, .npz or .json file with a network's layers; it has {}",
            if names.is_empty() { "no files".into() } else { listed(names) }
        )),
    }
}

/// The groups whose first file holds a network. A file that cannot be read is an error, unless it
/// is JSON, as logs and settings are, and another group will do.
fn with_networks(folder: &Path, groups: Vec<Vec<String>>) -> Result<Vec<Vec<String>>> {
    let mut found = Vec::new();
    let mut failure = None;
    for group in groups {
        let first = folder.join(&group[0]);
        match Arrays::read(&first) {
            Ok(arrays) => found.extend(has_network(&arrays).then_some(group)),
            Err(error) if source::format(&first) == "json" => failure = failure.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    failure.filter(|_| found.is_empty()).map_or(Ok(found), Err)
}
