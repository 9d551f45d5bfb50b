//! Each folder of `src` uses only those before it, and no files use each other in a circle.

use crate::common::*;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::Visit;

const LAYERS: [&str; 8] = ["base", "math", "model", "dynamics", "jobs", "proof", "io", "report"];

/// A module or an item, by the names on the way to it from the root.
type Path = Vec<String>;

/// What one file names, outside its tests.
#[derive(Default)]
struct Module {
    path: Path,
    children: Vec<String>,
    used: Vec<Path>,
    /// What it only passes on, by name.
    exported: BTreeMap<String, Path>,
    flags: Vec<String>,
}

fn flatten(tree: &syn::UseTree, prefix: &[String]) -> Vec<Path> {
    let longer = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, &longer(&path.ident)),
        syn::UseTree::Name(name) => vec![longer(&name.ident)],
        syn::UseTree::Rename(name) => vec![longer(&name.ident)],
        syn::UseTree::Glob(_) => vec![prefix.to_vec()],
        syn::UseTree::Group(group) => {
            group.items.iter().flat_map(|item| flatten(item, prefix)).collect()
        }
    }
}

impl Module {
    /// The path from the root, unless it leads into another crate or is a local name.
    fn absolute(&self, path: &[String]) -> Option<Path> {
        let ups = path.iter().take_while(|name| *name == "super").count();
        match path.first()?.as_str() {
            "crate" => Some(path[1..].to_vec()),
            _ if ups > 0 => Some([&self.path[..self.path.len() - ups], &path[ups..]].concat()),
            _ => (path.len() > 1 && self.children.contains(&path[0]))
                .then(|| [&self.path, path].concat()),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.children.push(item.ident.to_string());
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for path in flatten(&item.tree, &[]) {
            let Some(target) = self.absolute(&path) else { continue };
            if matches!(item.vis, syn::Visibility::Inherited) {
                self.used.push(target);
            } else {
                self.exported.insert(path[path.len() - 1].clone(), target);
            }
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Path = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.used.extend(self.absolute(&names));
        syn::visit::visit_path(self, path);
    }
}

/// The flags, such as `--step`, in the strings of some code.
fn flags(code: &str) -> Vec<String> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let is_flag = |word: &&str| {
        word.strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    lines.flat_map(|line| line.split([' ', '"', '('])).filter(is_flag).map(String::from).collect()
}

fn modules() -> BTreeMap<Path, Module> {
    let mut modules = BTreeMap::new();
    for layer in LAYERS {
        for file in files(&repository("src").join(layer), "rs")
            .iter()
            .filter(|file| !file.ends_with("tests.rs"))
        {
            let inner = file.strip_prefix(repository("src")).unwrap().with_extension("");
            let path: Path = inner
                .iter()
                .map(|name| name.to_str().unwrap().into())
                .filter(|name| name != "mod")
                .collect();
            let text = std::fs::read_to_string(file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let prints = ["println!", "stdout()", "stderr()"].iter().any(|call| {
                code.lines().any(|line| !line.trim_start().starts_with("//") && line.contains(call))
            });
            assert!(!prints, "{} prints", file.display());
            let mut module =
                Module { path: path.clone(), flags: flags(code), ..Default::default() };
            module.visit_file(&syn::parse_file(code).unwrap());
            modules.insert(path, module);
        }
    }
    modules
}

/// The file that defines what `path` names.
fn home(modules: &BTreeMap<Path, Module>, path: &[String]) -> Path {
    let length = (1..=path.len()).rev().find(|&length| modules.contains_key(&path[..length]));
    let length =
        length.unwrap_or_else(|| panic!("{path:?} is named through lib.rs, and not by its layer"));
    match path.get(length).and_then(|name| modules[&path[..length]].exported.get(name)) {
        Some(target) => home(modules, target),
        None => path[..length].to_vec(),
    }
}

/// For each file, the others that it uses.
fn uses() -> BTreeMap<Path, BTreeSet<Path>> {
    let modules = modules();
    let of_module = |(path, module): (&Path, &Module)| {
        let homes = module.used.iter().map(|used| home(&modules, used));
        (path.clone(), homes.filter(|home| home != path).collect())
    };
    modules.iter().map(of_module).collect()
}

fn name(path: &[String]) -> String {
    path.join("::")
}

#[test]
fn each_layer_uses_only_those_before_it() {
    let rank = |path: &Path| LAYERS.iter().position(|layer| *layer == path[0]).unwrap();
    let mut faults = Vec::new();
    for (user, used) in uses() {
        let is_checker = name(&user).starts_with("proof::check");
        let is_allowed = |other: &&Path| match is_checker {
            true => ["proof::check", "proof::certificate"]
                .iter()
                .any(|own| name(other).starts_with(own)),
            false => rank(other) <= rank(&user),
        };
        faults.extend(
            used.iter()
                .filter(|other| !is_allowed(other))
                .map(|other| format!("{} uses {}", name(&user), name(other))),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let uses = uses();
    let leads_back = |start: &Path, first: &Path| {
        let mut seen = BTreeSet::from([first]);
        let mut waiting = vec![first];
        while let Some(path) = waiting.pop() {
            waiting.extend(uses[path].iter().filter(|next| seen.insert(next)));
        }
        seen.contains(start)
    };
    let mut faults = Vec::new();
    for (user, used) in &uses {
        let circling: Vec<String> =
            used.iter().filter(|other| leads_back(user, other)).map(|other| name(other)).collect();
        if !circling.is_empty() {
            faults.push(format!("{} uses {}", name(user), circling.join(", ")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_library_names_no_flag() {
    // The names of a baseline's measures are part of its format.
    let named = modules()
        .into_values()
        .filter(|module| !module.flags.is_empty() && name(&module.path) != "io::baseline");
    let faults: Vec<String> =
        named.map(|module| format!("{}: {}", name(&module.path), module.flags.join(" "))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_architecture_page_shows_every_layer_in_order() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let places = LAYERS.map(|layer| {
        page.find(&format!("\n{layer}/ ")).unwrap_or_else(|| panic!("{layer} is missing"))
    });
    assert!(places.is_sorted());
}
