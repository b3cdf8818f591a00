//! Criterion benchmarks: a group for each scene of the default suite, with a benchmark for each technique.
//!
//! One iteration renders the scene at each of its frame times. As in `renderbench run`, the image is verified first,
//! a worker process renders and times the frames, and the results are written as JSON and as a report.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use renderbench::analysis::describe_winners;
use renderbench::measure::{
    BenchmarkGroup, ContentionMonitor, ImageVerifier, RendererCommand, RunConfig, SceneDescriptor, Worker,
    WorkerProgram, create_run, describe_contention, registry,
};
use renderbench::report::{PAGE_FILE, list_run_patterns, write_report};
use renderbench::scenes::{BUILTINS, LoadOptions, Scene, Suite};
use renderbench::store::{Case, Device, OutputDirectory, Status};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SAMPLE_COUNT: usize = 10;

fn main() -> Result<ExitCode> {
    let mut criterion = Criterion::default()
        .sample_size(SAMPLE_COUNT)
        .nresamples(10_000)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let output_path = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("renderbench");
    let patterns = list_run_patterns(BUILTINS.iter().map(|builtin| builtin.name));
    let output = OutputDirectory::open(&output_path, Vec::new(), &patterns)?;
    let config = RunConfig::default();
    let mut run = create_run(renderbench::build(), true);
    for builtin in BUILTINS.iter().filter(|builtin| builtin.suite == Suite::Default) {
        let scene = SceneDescriptor::load(builtin.name, &LoadOptions::default())?;
        let monitor = ContentionMonitor::start();
        let mut benchmark = BenchmarkGroup::new(&scene, &config);
        let mut cases = benchmark_scene(&mut criterion, &mut benchmark, output.write_path())?;
        monitor.record(&mut cases);
        run.cases.extend(cases);
    }
    criterion.final_summary();
    run.warnings.extend(describe_contention(&run.cases).inspect(|warning| eprintln!("warning: {warning}")));

    if !run.cases.is_empty() {
        run.write(output.write_path())?;
        write_report(&run, output.write_path())?;
        output.commit()?;
        eprintln!("Wrote {}", output_path.join(PAGE_FILE).display());
        describe_winners(&run).iter().for_each(|line| eprintln!("{line}"));
    }
    let mut exit_code = ExitCode::SUCCESS;
    for case in run.cases.iter().filter(|case| case.status == Status::Failed) {
        eprintln!("{}/{} failed: {}", case.scene, case.renderer, case.reason.as_deref().unwrap_or(""));
        exit_code = ExitCode::FAILURE;
    }
    Ok(exit_code)
}

/// Returns the cases that match criterion's filter and, if it excludes none, the unsupported cases too.
fn benchmark_scene(
    criterion: &mut Criterion,
    benchmark: &mut BenchmarkGroup,
    output_directory: &Path,
) -> Result<Vec<Case>> {
    let scene = Scene::load(&benchmark.scene.source, &benchmark.scene.load)?;
    let pixels_per_pass = benchmark.config.options.size.pixel_count() * benchmark.scene.frame_times.len();
    let mut group = criterion.benchmark_group(&benchmark.scene.name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(pixels_per_pass as u64));

    let techniques = registry::list_ranked(Device::Cpu);
    let mut cases = Vec::new();
    let mut unsupported_cases = Vec::new();
    for technique in &techniques {
        let program = WorkerProgram::renderbench(env!("CARGO_BIN_EXE_renderbench"));
        let renderer = RendererCommand { renderer: technique.name.into(), program };
        if let Err(reason) = technique.plan_pass(&scene, &benchmark.config.options) {
            let case = benchmark.create_case(&renderer);
            unsupported_cases.push(Case { status: Status::Unsupported, reason: Some(reason.0), ..case });
            continue;
        }
        // Initialized lazily, so that a benchmark that the filter excludes launches no worker.
        let mut sampler = None;
        group.bench_function(technique.name, |bencher| {
            let sampler = sampler.get_or_insert_with(|| {
                CaseSampler::new(benchmark, &renderer, output_directory).expect("cannot start the case")
            });
            bencher.iter_custom(|pass_count| sampler.time_passes(benchmark.scene, pass_count));
        });
        cases.extend(sampler.map(CaseSampler::into_case));
    }
    if cases.len() + unsupported_cases.len() == techniques.len() {
        cases.extend(unsupported_cases);
    }
    Ok(cases)
}

/// Collects criterion's samples of one verified case.
struct CaseSampler {
    case: Case,
    worker: Worker,
    /// The frame times of each sample, in nanoseconds.
    samples: Vec<Vec<u64>>,
}

impl CaseSampler {
    fn new(
        benchmark: &mut BenchmarkGroup,
        renderer: &RendererCommand,
        output_directory: &Path,
    ) -> Result<Self> {
        if benchmark.verifier.is_none() {
            benchmark.verifier =
                Some(ImageVerifier::new(&renderer.program, benchmark.scene, benchmark.config)?);
        }
        let mut case = benchmark.create_case(renderer);
        let mut worker = benchmark.launch_worker(renderer)?;
        let untimed_results = benchmark.collect_untimed_results(&mut worker, &mut case)?;
        benchmark.verify(&mut case, &untimed_results, output_directory)?;
        Ok(Self { case, worker, samples: Vec::new() })
    }

    fn time_passes(&mut self, scene: &SceneDescriptor, pass_count: u64) -> Duration {
        let times = scene.repeat_frame_times(pass_count as usize * scene.frame_times.len());
        let frame_ns = self.worker.time_frames(&times).expect("cannot time the frames");
        Duration::from_nanos(self.samples.push_mut(frame_ns).iter().sum())
    }

    /// Stores the last [`SAMPLE_COUNT`] samples as rounds. The earlier ones were criterion's warm-up.
    fn into_case(mut self) -> Case {
        let samples = &self.samples[self.samples.len().saturating_sub(SAMPLE_COUNT)..];
        samples.iter().for_each(|sample| self.case.timings.add_round(sample));
        self.worker.record_costs(&mut self.case);
        self.case
    }
}
