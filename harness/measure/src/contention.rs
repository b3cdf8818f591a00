//! Detects other processes that compete with the workers for CPU time. Implemented for Linux.

use std::fs::read_to_string;
use std::ops::RangeInclusive;

use renderbench_results::{Case, Device};

/// The [`Case::cpu_contention`] above which a run gets a warning.
const MAX_CONTENTION: f64 = 0.1;

/// Measures the CPU time of other processes over an interval.
pub struct ContentionMonitor(Option<CpuTicks>);

impl ContentionMonitor {
    /// Starts the interval.
    pub fn start() -> Self {
        Self(CpuTicks::read())
    }

    /// Ends the interval and sets `cpu_contention` in the CPU cases that were timed during contention.
    ///
    /// Their workers must have exited: only then does the kernel add a child's CPU time to its parent's.
    pub fn record<'a>(self, cases: impl IntoIterator<Item = &'a mut Case>) {
        let Some((start, end)) = self.0.zip(CpuTicks::read()) else { return };
        for case in cases.into_iter().filter(|case| case.device == Device::Cpu && case.timed_fps().is_some())
        {
            case.cpu_contention = compute_contention(start, end, case.settings.threads);
        }
    }
}

/// Returns a warning that names the scenes whose timing other processes disturbed, if there are any.
pub fn describe_contention<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<String> {
    let (mut scenes, mut max_contention) = (Vec::new(), 0.0f64);
    for case in cases {
        let Some(contention) = case.cpu_contention.filter(|&contention| contention > MAX_CONTENTION) else {
            continue;
        };
        max_contention = max_contention.max(contention);
        if !scenes.contains(&case.scene.as_str()) {
            scenes.push(&case.scene);
        }
    }
    (!scenes.is_empty()).then(|| {
        format!(
            "Other processes disturbed the timing of {}: they used up to {:.0}% of the CPU time that the \
             render threads needed. Stop them or lower --threads, and measure again.",
            scenes.join(", "),
            100.0 * max_contention
        )
    })
}

/// Cumulative CPU time in clock ticks, over the CPUs in this process's affinity mask.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CpuTicks {
    cpu_count: usize,
    total: u64,
    idle: u64,
    /// This process and its terminated children.
    own: u64,
}

impl CpuTicks {
    fn read() -> Option<Self> {
        let [system_stat, process_stat, process_status] =
            ["/proc/stat", "/proc/self/stat", "/proc/self/status"].map(|path| read_to_string(path).ok());
        Self::parse(&system_stat?, &process_stat?, &process_status?)
    }

    /// The formats are those of proc(5).
    fn parse(system_stat: &str, process_stat: &str, process_status: &str) -> Option<Self> {
        let affinity = parse_affinity(process_status)?;
        // `utime`, `stime`, `cutime` and `cstime` follow the command name, which may contain any character.
        let own_fields = process_stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
        let own = own_fields.map(|field| field.parse::<u64>().ok()).sum::<Option<_>>()?;
        let mut ticks = Self { own, ..Self::default() };
        for (cpu, fields) in system_stat.lines().filter_map(|line| line.strip_prefix("cpu")?.split_once(' '))
        {
            if cpu.parse().is_ok_and(|index| affinity.iter().any(|range| range.contains(&index))) {
                // Fields after the eighth are guest times, which `user` and `nice` already include.
                let fields: Vec<u64> = fields.split_whitespace().take(8).flat_map(str::parse).collect();
                ticks.cpu_count += 1;
                ticks.total += fields.iter().sum::<u64>();
                ticks.idle += fields.get(3..5)?.iter().sum::<u64>();
            }
        }
        Some(ticks)
    }
}

fn parse_affinity(process_status: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let list = process_status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"))?;
    let parse_range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.trim().split(',').map(parse_range).collect()
}

/// The fraction of `thread_count` CPUs that other processes used. Load that fits on the remaining CPUs is ignored.
fn compute_contention(start: CpuTicks, end: CpuTicks, thread_count: usize) -> Option<f64> {
    let total = end.total.checked_sub(start.total).filter(|&ticks| ticks > 0)? as f64;
    let (idle, own) = (end.idle.saturating_sub(start.idle), end.own.saturating_sub(start.own));
    let needed = total * (thread_count.max(1) as f64 / end.cpu_count as f64).min(1.0);
    // Each counter is truncated to whole ticks, which must not be counted as load in a short interval.
    let quantization_error = (end.cpu_count + 4) as f64;
    Some((1.0 - ((idle + own) as f64 + quantization_error) / needed).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cpus_in_the_affinity_mask_are_counted() {
        let system_stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 10 1 2 30 4 0 0 3 7 0\ncpu1 900 0 0 0 0 0 0 0 0 0\n\
                           cpu2 20 0 0 30 0 0 0 0 0 0\ncpu3 50 0 0 0 0 0 0 0 0 0\nintr 5 0\n";
        let process_stat = "7 (a) b) R 1 1 1 0 -1 0 99 0 0 0 1 2 30 4 20 0 1";
        let ticks = CpuTicks::parse(system_stat, process_stat, "Name:\ta\nCpus_allowed_list:\t0,2-3\n");
        assert_eq!(ticks, Some(CpuTicks { cpu_count: 3, total: 150, idle: 64, own: 37 }));
    }

    #[test]
    fn contention_is_the_load_that_does_not_fit_on_unused_cpus() {
        let compute_percent = |total, idle, own, thread_count| {
            let end = CpuTicks { cpu_count: 4, total, idle, own };
            compute_contention(CpuTicks::default(), end, thread_count)
                .map(|contention| (100.0 * contention).round())
        };
        assert_eq!(compute_percent(40_000, 10_000, 30_000, 4), Some(0.0));
        assert_eq!(compute_percent(40_000, 0, 30_000, 4), Some(25.0));
        assert_eq!(compute_percent(40_000, 0, 30_000, 64), Some(25.0));
        assert_eq!(compute_percent(40_000, 0, 10_000, 1), Some(0.0));
        assert_eq!(compute_percent(40_000, 0, 5_000, 1), Some(50.0));
        assert_eq!(compute_percent(8, 0, 2, 4), Some(0.0));
        assert_eq!(compute_percent(0, 0, 0, 4), None);
    }

    #[test]
    fn the_warning_names_each_disturbed_scene_once() {
        let cases =
            [("knot", 0.3), ("knot", 0.3), ("maze", 0.02), ("city", 0.5)].map(|(scene, contention)| Case {
                scene: scene.into(),
                cpu_contention: Some(contention),
                ..Case::default()
            });
        let warning = describe_contention(&cases).unwrap();
        assert!(warning.contains("of knot, city: they used up to 50% of"), "{warning}");
        assert_eq!(describe_contention(&cases[2..3]), None);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_kernel_counters_are_readable() {
        assert!(CpuTicks::read().is_some_and(|ticks| ticks.cpu_count > 0));
    }
}
