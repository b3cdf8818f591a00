//! Merging of runs: the shards of a suite, or the same suite on several machines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use renderbench_report::{Error, read_image};
use renderbench_results::{Case, ImagePaths, Machine, Run, Shard, write_atomically};

/// Merges runs, each given with its directory, and copies their images to `output_directory`.
///
/// Cases from different machines or runs are never ranked together: their scene names get a suffix. Rankings are
/// per device, so a CPU run and a GPU run keep the same scene names.
pub fn merge(runs: &[(Run, PathBuf)], output_directory: &Path) -> Result<Run, Error> {
    let machines: BTreeSet<_> = runs.iter().map(|(run, _)| run.machine.to_string()).collect();
    let mut merged = merge_metadata(runs, &machines);
    for (run_number, (run, run_directory)) in (1..).zip(runs) {
        let machine_number = machines.range(..=run.machine.to_string()).count();
        let subdirectory = format!("run-{run_number}");
        for cases in run.cases.chunk_by(|a, b| a.scene == b.scene) {
            let mut scene = cases[0].scene.clone();
            if machines.len() > 1 {
                scene = format!("{scene} on machine {machine_number}");
            }
            let has_same_device = |earlier: &Case| cases.iter().any(|case| case.device == earlier.device);
            while merged.cases.iter().any(|earlier| earlier.scene == scene && has_same_device(earlier)) {
                scene = format!("{scene} (run {run_number})");
            }
            let copy_case = |case: &Case| {
                let images = copy_images(&case.images, run_directory, output_directory, &subdirectory)?;
                Ok(Case { scene: scene.clone(), images, ..case.clone() })
            };
            let copies = cases.iter().map(copy_case).collect::<Result<Vec<_>, Error>>()?;
            let last_index = merged.cases.iter().rposition(|case| case.scene == scene);
            let insert_index = last_index.map_or(merged.cases.len(), |index| index + 1);
            merged.cases.splice(insert_index..insert_index, copies);
        }
    }
    Ok(merged)
}

/// Returns the merged run without cases.
fn merge_metadata(runs: &[(Run, PathBuf)], machines: &BTreeSet<String>) -> Run {
    let runs = runs.iter().map(|(run, _)| run);
    let first = runs.clone().min_by_key(|run| &run.started).cloned().unwrap_or_default();
    let mut warnings = describe_missing_shards(runs.clone());
    let builds: BTreeSet<_> = runs.clone().map(|run| run.build.to_string()).collect();
    if builds.len() > 1 {
        warnings.push(format!("The runs come from different builds: {}.", Vec::from_iter(builds).join("; ")));
    }
    let max_error = runs.clone().map(|run| run.max_error).fold(first.max_error, f64::min);
    if runs.clone().any(|run| run.max_error != max_error) {
        warnings.push(format!(
            "The runs have different error limits; the smallest, {max_error}, applies to all."
        ));
    }
    let mut machine = first.machine;
    if machines.len() > 1 {
        // Lists every machine, so that `compare` and `history` distinguish merges of different machines.
        let cpu = Vec::from_iter(machines.iter().cloned()).join(" and ");
        machine = Machine { cpu, ..Machine::default() };
        warnings
            .extend((1..).zip(machines).map(|(number, machine)| format!("Machine {number} is {machine}.")));
    }
    warnings.extend(runs.clone().flat_map(|run| run.warnings.clone()).collect::<BTreeSet<_>>());
    let verified = runs.clone().all(|run| run.verified);
    Run { machine, verified, max_error, shard: None, warnings, cases: Vec::new(), ..first }
}

/// Returns a warning for each shard count of which some shards are missing.
///
/// The jobs of one CI matrix may run on different machines, so each machine is expected to have all shards only if
/// some shard ran on two machines.
pub fn describe_missing_shards<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<String> {
    let get_shard_key =
        |run: &Run| run.shard.map(|shard| (shard.count, shard.index, run.machine.to_string()));
    let shards = Vec::from_iter(runs.into_iter().filter_map(get_shard_key).collect::<BTreeSet<_>>());
    let is_repeated = shards.windows(2).any(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1));
    let mut present: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (count, index, machine) in shards {
        let machine_suffix = if is_repeated { format!(" on {machine}") } else { String::new() };
        present.entry((machine_suffix, count)).or_default().insert(index);
    }
    let describe_missing = |((machine_suffix, count), indices): ((String, usize), BTreeSet<usize>)| {
        let missing = (1..=count.min(Shard::MAX_COUNT)).filter(|index| !indices.contains(index));
        let names: Vec<_> = missing.map(|index| Shard { index, count }.to_string()).collect();
        (!names.is_empty()).then(|| format!("Missing shards{machine_suffix}: {}.", names.join(", ")))
    };
    present.into_iter().filter_map(describe_missing).collect()
}

fn copy_images(
    images: &ImagePaths,
    run_directory: &Path,
    output_directory: &Path,
    subdirectory: &str,
) -> Result<ImagePaths, Error> {
    let copy_image = |path: &Option<String>| -> Result<_, Error> {
        let Some(path) = path else { return Ok(None) };
        let new_path = format!("{subdirectory}/{path}");
        // A missing image keeps its path, so that the report lists it as missing.
        if let Some(bytes) = read_image(run_directory, path)? {
            write_atomically(&output_directory.join(&new_path), &bytes)?;
        }
        Ok(Some(new_path))
    };
    Ok(ImagePaths {
        frame: copy_image(&images.frame)?,
        reference: copy_image(&images.reference)?,
        flip: copy_image(&images.flip)?,
        cost_map: copy_image(&images.cost_map)?,
        cost_scale: images.cost_scale.clone(),
    })
}

#[cfg(test)]
mod tests {
    use renderbench_results::Device;

    use super::*;

    fn merge_shards(runs: &[(&str, &str, usize)]) -> Run {
        let create_run = |&(cpu, scene, index): &(&str, &str, usize)| Run {
            machine: Machine { cpu: cpu.into(), ..Machine::default() },
            shard: Some(Shard { index, count: 4 }),
            cases: vec![Case { scene: scene.into(), ..Case::default() }],
            ..Run::default()
        };
        merge(
            &runs.iter().map(|shard| (create_run(shard), PathBuf::new())).collect::<Vec<_>>(),
            Path::new(""),
        )
        .unwrap()
    }

    fn list_scenes(run: &Run) -> Vec<&str> {
        run.list_rankings().into_iter().map(|(scene, _)| scene).collect()
    }

    #[test]
    fn missing_shards_are_named() {
        let run = merge_shards(&[("x", "knot", 1), ("x", "maze", 3)]);
        assert_eq!(
            (list_scenes(&run), &run.warnings[..]),
            (vec!["knot", "maze"], &["Missing shards: 2/4, 4/4.".into()][..])
        );
    }

    #[test]
    fn a_machine_must_have_all_shards_only_if_the_suite_was_repeated() {
        let mut runs = vec![("x", "a", 1), ("x", "b", 2), ("x", "c", 3), ("y", "d", 4)];
        assert!(merge_shards(&runs).warnings.iter().all(|warning| !warning.contains("Missing")));
        runs.push(("x", "d", 4));
        assert_eq!(merge_shards(&runs).warnings[0], "Missing shards on y: 1/4, 2/4, 3/4.");
    }

    #[test]
    fn merges_of_different_machines_have_different_descriptions() {
        let [old, new] = ["y", "z"].map(|second| merge_shards(&[("x", "knot", 1), (second, "maze", 2)]));
        assert_ne!(old.machine.to_string(), new.machine.to_string());
    }

    #[test]
    fn a_gpu_run_and_a_cpu_run_keep_their_scene_names() {
        let runs = [Device::Cpu, Device::Gpu].map(|device| {
            let cases = ["knot", "maze"].map(|scene| Case { scene: scene.into(), device, ..Case::default() });
            (Run { cases: cases.into(), ..Run::default() }, PathBuf::new())
        });
        let run = merge(&runs, Path::new("")).unwrap();
        assert_eq!((list_scenes(&run), run.cases.len()), (vec!["knot", "maze"], 4));
    }

    #[test]
    fn the_smallest_error_limit_applies_to_all_runs() {
        let merge_limits = |limits: [f64; 2]| {
            let runs = limits.map(|max_error| (Run { max_error, ..Run::default() }, PathBuf::new()));
            let run = merge(&runs, Path::new("")).unwrap();
            (run.max_error, run.warnings.len())
        };
        assert_eq!([merge_limits([0.3, 0.1]), merge_limits([0.3, 0.3])], [(0.1, 1), (0.3, 0)]);
    }

    #[test]
    fn different_machines_and_repeated_runs_are_ranked_separately() {
        let run = merge_shards(&[("x", "knot", 1), ("y", "knot", 1), ("y", "knot", 1)]);
        assert_eq!(
            list_scenes(&run),
            ["knot on machine 1", "knot on machine 2", "knot on machine 2 (run 3)"]
        );
    }
}
