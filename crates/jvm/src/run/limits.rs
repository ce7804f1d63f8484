//! The size of the heap, from the options, the machine and the container.

use std::fs;
use std::path::Path;

/// What references of 32 bits can reach, less the room for the collector's own spaces.
const LARGEST_HEAP: u64 = 30 << 30;
/// With little memory, the heap takes half of it up to this size, as HotSpot's does.
const MODEST_HEAP: u64 = 126 << 20;

/// What the options say about the heap.
#[derive(Default)]
pub(super) struct HeapLimits {
    pub(super) initial: Option<u64>,
    pub(super) max: Option<u64>,
    pub(super) memory: Option<u64>,
    pub(super) percentage: Option<f64>,
    pub(super) ignores_container: bool,
}

impl HeapLimits {
    /// The initial size, or 0 for the collector's choice, and the largest.
    pub(super) fn settle(&self) -> Result<(u64, u64), String> {
        let initial = self.initial.unwrap_or(0);
        match self.max.unwrap_or_else(|| self.default_max().min(LARGEST_HEAP).max(initial)) {
            max if max < initial => Err("Initial heap size set to a larger value than the maximum heap size".into()),
            max if max > LARGEST_HEAP => {
                eprintln!("Tenon warning: the heap is limited to {} GB", LARGEST_HEAP >> 30);
                Ok((initial.min(LARGEST_HEAP), LARGEST_HEAP))
            }
            max => Ok((initial, max)),
        }
    }

    fn default_max(&self) -> u64 {
        let memory = self.memory.unwrap_or_else(|| {
            let groups = fs::read_to_string("/proc/self/cgroup").ok().filter(|_| !self.ignores_container);
            let limit = groups.and_then(|groups| container_memory(Path::new("/sys/fs/cgroup"), &groups));
            tenon_natives::physical_memory().min(limit.unwrap_or(u64::MAX))
        });
        ((memory as f64 * self.percentage.unwrap_or(25.0) / 100.0) as u64).max(MODEST_HEAP.min(memory / 2))
    }
}

/// The tightest limit on any of the process's control groups or their ancestors, in either version of the interface.
fn container_memory(root: &Path, groups: &str) -> Option<u64> {
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit =
            |group: &Path| fs::read_to_string(root.join(mount).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    });
    limits.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_limits_the_memory() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("pod/app")).unwrap();
        fs::write(root.path().join("pod/app/memory.max"), "max\n").unwrap();
        assert_eq!(container_memory(root.path(), "0::/pod/app\n"), None);
        fs::write(root.path().join("pod/memory.max"), "536870912\n").unwrap();
        assert_eq!(container_memory(root.path(), "1:cpu:/\n0::/pod/app\n"), Some(512 << 20));
    }

    #[test]
    fn the_default_is_a_quarter_of_the_memory_or_half_of_a_small_one() {
        let max = |memory| HeapLimits { memory: Some(memory), ..HeapLimits::default() }.settle().unwrap().1;
        assert_eq!([max(4 << 30), max(400 << 20), max(100 << 20)], [1 << 30, 126 << 20, 50 << 20]);
    }
}
