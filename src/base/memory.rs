//! Refuses work that the machine's memory cannot hold, before it is allocated.
//!
//! A failed allocation aborts the process, and on Linux one that succeeds can still get it killed
//! when the pages are touched. So whatever grows with the input is claimed here first.

use super::error::{Error, Result};
use crate::base::error::error;
use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Small claims add up to this many bytes between two looks at the system, which take 0.1 ms each.
const UNCHECKED_BYTES: u64 = 8 << 20;
/// Kept free for the unchecked claims, and for buffers that do not grow with the input.
const SPARE_BYTES: u64 = 4 * UNCHECKED_BYTES;
/// Address space kept free besides. glibc gives each thread heaps of 64 MiB, and maps twice that to
/// align one; where it cannot, every small allocation takes a whole page.
const SPARE_ADDRESSES: u64 = 128 << 20;

/// Bytes claimed since the last look at the system.
static UNCHECKED: AtomicU64 = AtomicU64::new(0);
/// Bytes of the claims that are alive, which the system may not have seen yet.
static PENDING: AtomicU64 = AtomicU64::new(0);

/// Memory that was found free. Where threads allocate side by side, each keeps its claim until it
/// has allocated, so that no other counts on the same bytes.
#[derive(Debug)]
pub struct Claim(u64);

impl Drop for Claim {
    fn drop(&mut self) {
        PENDING.fetch_sub(self.0, Relaxed);
    }
}

/// Makes sure that `bytes` more can be allocated. `what` names their use in the refusal.
pub fn claim(bytes: u64, what: impl Display) -> Result<Claim> {
    let pending = PENDING.fetch_add(bytes, Relaxed);
    let claim = Claim(bytes);
    if UNCHECKED.fetch_add(bytes, Relaxed).saturating_add(bytes) >= UNCHECKED_BYTES {
        UNCHECKED.store(0, Relaxed);
        let needed = bytes.saturating_add(pending).saturating_add(SPARE_BYTES);
        let addresses = needed.saturating_add(SPARE_ADDRESSES);
        if !can_map(addresses) {
            return Err(shortage(addresses, what));
        }
        if free_bytes(Path::new("/")).is_some_and(|free| free < needed) {
            return Err(shortage(needed, what));
        }
    }
    Ok(claim)
}

fn shortage(bytes: u64, what: impl Display) -> Error {
    error!(
        Memory,
        "not enough memory for {what}: {} MiB would have to be free; make the input smaller, or allow more memory",
        bytes >> 20
    )
}

/// Whether the address space has room (`ulimit -v`, `ulimit -d`). No page is touched.
fn can_map(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let fits = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    // An allocation that nothing uses could be optimised away.
    std::hint::black_box(&probe);
    fits
}

/// The files in which one version of Linux's control groups accounts for memory.
struct Hierarchy {
    /// As `/proc/self/cgroup` names it.
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The keys of `memory.stat` that count cached files, which give way to allocations.
    cache: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        controller: "",
        mount: "sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
    Hierarchy {
        controller: "memory",
        mount: "sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
];

impl Hierarchy {
    /// The least that is left in this process's group and in those above it.
    fn free_bytes(&self, root: &Path, memberships: &str) -> Option<u64> {
        let group = memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
            controllers.split(',').any(|name| name == self.controller).then_some(group)
        })?;
        let mount = root.join(self.mount);
        Path::new(group).ancestors().filter_map(|group| self.free_in(&mount.join(group))).min()
    }

    fn free_in(&self, group: &Path) -> Option<u64> {
        let number = |name| read(&group.join(name)).trim().parse::<u64>().ok();
        let limit = number(self.limit)?;
        let statistics = read(&group.join("memory.stat"));
        let cached = self.cache.iter().filter_map(|key| field(&statistics, key)).sum();
        Some(limit.saturating_sub(number(self.usage)?.saturating_sub(cached)))
    }
}

/// What Linux can still give this process. `None` on other systems.
fn free_bytes(root: &Path) -> Option<u64> {
    let machine = read(&root.join("proc/meminfo"));
    let swap = field(&machine, "SwapFree:").unwrap_or(0);
    let physical = field(&machine, "MemAvailable:").map(|kibibytes| (kibibytes + swap) << 10);
    let memberships = read(&root.join("proc/self/cgroup"));
    let groups = HIERARCHIES.iter().filter_map(|version| version.free_bytes(root, &memberships));
    groups.chain(physical).min()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

/// The number that follows `key` on its line.
fn field(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| *word == key).and(words.next())?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_of_the_machine_and_all_enclosing_groups_counts() {
        let root = tempfile::tempdir().unwrap();
        let free_with = |files: &[(&str, &str)]| {
            for (name, content) in files {
                let path = root.path().join(name);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::write(path, content).unwrap();
            }
            free_bytes(root.path())
        };
        assert_eq!(free_with(&[]), None);
        let machine = [("proc/meminfo", "MemFree: 1 kB\nMemAvailable:  7 kB\nSwapFree: 2 kB\n")];
        assert_eq!(free_with(&machine), Some(9 << 10));
        let second_version = [
            ("proc/self/cgroup", "4:memory:/hidden\n0::/slice/job\n"),
            ("sys/fs/cgroup/slice/job/memory.max", "max\n"),
            ("sys/fs/cgroup/slice/memory.max", "5000\n"),
            ("sys/fs/cgroup/slice/memory.current", "4000\n"),
            ("sys/fs/cgroup/slice/memory.stat", "inactive_file 300\nactive_file 20\n"),
        ];
        assert_eq!(free_with(&second_version), Some(1320));
        // A container sees its own group at the top of the mount.
        let first_version = [
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "900\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "200\n"),
        ];
        assert_eq!(free_with(&first_version), Some(700));
    }
}
