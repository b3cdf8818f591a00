//! Text descriptions of render settings and devices.

use renderbench_results::{Case, Device};

use crate::format::format_count_with_noun;

/// Returns one line with the settings that all of `cases` have in common.
pub fn describe_settings(cases: &[&Case]) -> String {
    // A case that rendered no frame has no adapter or SIMD level, and would remove them from the intersection.
    let timed_cases: Vec<_> = cases.iter().copied().filter(|case| case.timed_fps().is_some()).collect();
    let cases = if timed_cases.is_empty() { cases } else { &timed_cases };
    let intersect = |mut common: Vec<String>, settings: Vec<String>| {
        common.retain(|setting| settings.contains(setting));
        common
    };
    cases.iter().copied().map(list_settings).reduce(intersect).unwrap_or_default().join(" · ")
}

fn list_settings(Case { settings, device, simd, adapter, driver, .. }: &Case) -> Vec<String> {
    let is_cpu = *device == Device::Cpu;
    let descriptions = [
        (settings.width > 0).then(|| format!("{}×{}", settings.width, settings.height)),
        (settings.samples > 1).then(|| format_count_with_noun(settings.samples as usize, "sample")),
        (settings.threads > 0 && is_cpu).then(|| format_count_with_noun(settings.threads, "thread")),
        if is_cpu { simd.clone() } else { adapter.clone() },
        driver.clone(),
        (!settings.effects.is_empty()).then(|| format!("effects: {}", settings.effects.replace(',', ", "))),
    ];
    descriptions.into_iter().flatten().collect()
}

/// Appends "(GPU)" or "(software GPU)" to `name` if any of `cases` ran on such an adapter.
pub fn label_with_device<'a>(name: &str, cases: impl IntoIterator<Item = &'a Case>) -> String {
    match cases.into_iter().map(|case| (case.device, case.software)).max() {
        Some((Device::Gpu, true)) => format!("{name} (software GPU)"),
        Some((Device::Gpu, false)) => format!("{name} (GPU)"),
        _ => name.into(),
    }
}
