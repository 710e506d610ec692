//! The processor and the memory.

use indicatif::HumanBytes;
use sema_base::counted;
use sysinfo::System;

use crate::Health;

/// What the engine's running calls and kept prefixes may take beside the weights.
const WORKING_BYTES: u64 = 512 << 20;

/// `weights` is the size of the embedded models' files, if the project has such models.
pub(crate) fn examine(weights: Option<u64>, health: &mut Health) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let features = features();
    let present = features.iter().filter(|(_, is_present)| *is_present).map(|(name, _)| format!(", {name}"));
    let cores = counted(cores, "core");
    health.fact("processor", format!("{}, {cores}{}", std::env::consts::ARCH, String::from_iter(present)));
    if weights.is_some() && features.iter().any(|(_, is_present)| !is_present) {
        let message = "this processor lacks AVX2 or F16C, so the embedded engine runs several times slower";
        health.warning(
            "slow-processor",
            message,
            "let the virtual machine see its host's processor, or use a hosted model",
        );
    }

    let (total, available) = memory();
    health.fact("memory", format!("{} available of {}", HumanBytes(available), HumanBytes(total)));
    if let Some(needed) = weights.map(|bytes| bytes + WORKING_BYTES).filter(|needed| *needed > available) {
        let (needed, available) = (HumanBytes(needed), HumanBytes(available));
        let message =
            format!("the embedded models may need {needed} of memory, and {available} is available");
        health.warning("low-memory", message, "free some memory, or choose a smaller or a hosted model");
    }
}

/// Those that the engine's fast kernels need.
#[cfg(target_arch = "x86_64")]
fn features() -> Vec<(&'static str, bool)> {
    vec![("AVX2", is_x86_feature_detected!("avx2")), ("F16C", is_x86_feature_detected!("f16c"))]
}

#[cfg(not(target_arch = "x86_64"))]
fn features() -> Vec<(&'static str, bool)> {
    Vec::new()
}

/// The total and the available bytes, within a container's limit.
fn memory() -> (u64, u64) {
    let mut system = System::new();
    system.refresh_memory();
    let (total, available) = (system.total_memory(), system.available_memory());
    system.cgroup_limits().map_or((total, available), |limits| {
        (total.min(limits.total_memory), available.min(limits.total_memory.saturating_sub(limits.rss)))
    })
}
