//! The order of layers, from their names, their shapes and their places in the file.

use crate::base::error::{Result, error, refuse};
use crate::base::natural;
use crate::base::words::listed;
use crate::dynamics::StoredLayer;

/// Layers tried in a search. Only many layers of one shape need more, and those are ambiguous.
const SEARCH_STEPS: usize = 100_000;

/// A layer as its order needs it.
#[derive(Clone)]
struct Link<'a> {
    name: &'a str,
    /// What it shares with the layers whose names differ only in their numbers.
    series: String,
    inputs: usize,
    units: usize,
}

/// The layers from the first to the last. They come in the order of their file.
pub fn ordered(mut layers: Vec<StoredLayer>) -> Result<Vec<StoredLayer>> {
    let names = order(&layers)?;
    layers.sort_by_key(|layer| names.iter().position(|name| name == layer.label()));
    Ok(layers)
}

fn order(layers: &[StoredLayer]) -> Result<Vec<String>> {
    let filed: Vec<Link> = layers.iter().map(Link::of).collect();
    let mut sorted = filed.clone();
    sorted.sort_by(|one, other| natural::compare(one.name, other.name));
    let names = |chain: &[Link]| chain.iter().map(|link| link.name.into()).collect();
    // A file in alphabetical order may have been sorted, so its order says nothing.
    if !filed.is_sorted_by_key(|link| link.name) && fits(&filed) && keeps_numbers(&filed) {
        return Ok(names(&filed));
    }
    // An order that starts from other inputs needs other data, and the data is checked later.
    let inputs = fits(&sorted).then(|| sorted[0].inputs);
    let mut chains = Search::run(&sorted, inputs, true);
    if chains.is_empty() {
        require_upright(layers, &sorted)?;
        // Flax numbers layers as they are made, and of nested calls the outer is made first.
        chains = Search::run(&sorted, None, false);
    }
    match &chains[..] {
        [chain] => Ok(names(chain)),
        [] => {
            let sizes = |link: &Link| format!("{} ({} to {})", link.name, link.inputs, link.units);
            refuse!(
                Mismatch,
                "its layers form no chain, in which each takes the outputs of the one before: {}; save the layers of one network, and all of them",
                listed(sorted.iter().map(sizes))
            )
        }
        [one, other, ..] => refuse!(
            Ambiguous,
            "neither the names nor the shapes give the order of its layers, which may be {} or {}; number them, as in fc1.weight, fc2.weight",
            listed(names(one)),
            listed(names(other))
        ),
    }
}

impl<'a> Link<'a> {
    fn of(layer: &'a StoredLayer) -> Self {
        let name = layer.label();
        // Keras counts `dense`, `dense_1`, `dense_2`.
        let series = natural::pattern(name).replace("_#", "").replace('#', "");
        Self { name, series, inputs: layer.entries(), units: layer.units() }
    }

    fn is_numbered_before(&self, other: &Self) -> bool {
        self.series == other.series && natural::compare(self.name, other.name).is_lt()
    }
}

fn fits(chain: &[Link]) -> bool {
    chain.windows(2).all(|pair| pair[0].units == pair[1].inputs)
}

fn keeps_numbers(chain: &[Link]) -> bool {
    let is_early =
        |place: usize| chain[place..].iter().any(|later| later.is_numbered_before(&chain[place]));
    !(0..chain.len()).any(is_early)
}

/// Transposed layers form a chain as well, backwards. Only biases tell the two apart.
fn require_upright(layers: &[StoredLayer], sorted: &[Link]) -> Result<()> {
    let is_upright = |layer: &StoredLayer| {
        layer.is_in_by_out || layer.biases.is_some() && layer.units() != layer.entries()
    };
    let fits_transposed = sorted.windows(2).all(|pair| pair[0].inputs == pair[1].units);
    if fits_transposed && !layers.iter().any(is_upright) {
        let error = error!(
            Mismatch,
            "its layers fit only transposed; weights are out x in, so transpose {}",
            listed(sorted.iter().map(|link| link.name))
        );
        return Err(error.naming_array(sorted[0].name));
    }
    Ok(())
}

/// A search for two orders in which the shapes fit.
struct Search<'a> {
    keeps_numbers: bool,
    steps: usize,
    chain: Vec<Link<'a>>,
    found: Vec<Vec<Link<'a>>>,
}

impl<'a> Search<'a> {
    fn run(links: &[Link<'a>], inputs: Option<usize>, keeps_numbers: bool) -> Vec<Vec<Link<'a>>> {
        let mut search = Self { keeps_numbers, steps: 0, chain: Vec::new(), found: Vec::new() };
        search.extend(&links.iter().collect::<Vec<_>>(), inputs);
        // One order from a search that was cut off is not known to be the only one.
        let is_open = search.steps >= SEARCH_STEPS && search.found.len() == 1;
        if is_open { Vec::new() } else { search.found }
    }

    fn extend(&mut self, left: &[&Link<'a>], inputs: Option<usize>) {
        if left.is_empty() {
            self.found.push(self.chain.clone());
        }
        for (place, &link) in left.iter().enumerate() {
            if self.found.len() > 1 || self.steps >= SEARCH_STEPS {
                return;
            }
            if inputs.is_some_and(|inputs| inputs != link.inputs) {
                continue;
            }
            self.steps += 1;
            if self.keeps_numbers && left.iter().any(|other| other.is_numbered_before(link)) {
                continue;
            }
            self.chain.push(link.clone());
            self.extend(&[&left[..place], &left[place + 1..]].concat(), Some(link.units));
            self.chain.pop();
        }
    }
}
