//! How much memory the process may use.

/// The machine's memory, or what the container or `ulimit -v` allows if that is less.
pub(super) fn available_memory() -> Option<usize> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    // Code, stacks and what the allocator reserves take address space too.
    let limits = [Some(system.total_memory()), container, address_space().map(|bytes| bytes / 2)];
    limits.into_iter().flatten().filter(|bytes| *bytes > 0).min()?.try_into().ok()
}

/// The cap of `ulimit -v`, on Linux.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let (_, soft_and_hard) = limits.split_once("Max address space")?;
    soft_and_hard.split_whitespace().next()?.parse().ok()
}
