//! The host machine: hardware description, cache directory and interrupt signals.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use renderbench_results::{Build, Machine, Run};
use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Installs handlers for SIGINT and SIGTERM, which then cancel worker requests instead of ending this process.
pub fn catch_interrupts() -> std::io::Result<()> {
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, INTERRUPTED.clone()).map(drop))
}

/// Whether a handler of [`catch_interrupts`] has received a signal.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Returns the user's cache directory for renderbench.
pub fn get_cache_directory() -> Option<PathBuf> {
    Some(choose_native_strategy().ok()?.cache_dir().join("renderbench"))
}

/// Returns a run with the current time, this machine and no cases.
pub fn create_run(build: Build, verified: bool) -> Run {
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    Run { started, machine: describe_machine(), build, verified, ..Run::default() }
}

/// Returns the CPU, memory and operating system of the host.
pub fn describe_machine() -> Machine {
    let refresh = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system =
        System::new_with_specifics(refresh.with_memory(MemoryRefreshKind::nothing().with_ram())).ok();
    let cpu = system.as_ref().and_then(|system| system.cpus().first());
    Machine {
        cpu: cpu.map_or("unknown processor", |cpu| cpu.brand().trim()).to_owned(),
        cores: count_hardware_threads(),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
        os: std::env::consts::OS.to_owned(),
        arch: std::env::consts::ARCH.to_owned(),
    }
}

pub(crate) fn count_hardware_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Returns the name of the adapter that GPU cases would use, unless it is a software adapter.
pub fn find_hardware_adapter() -> Option<String> {
    renderbench_gpu::find_adapter().ok().filter(|adapter| !adapter.software).map(|adapter| adapter.name)
}
