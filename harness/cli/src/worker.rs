//! This binary as a worker process.

use std::io;

use renderbench_io::BUILTINS;
use renderbench_measure::protocol::Catalogue;
use renderbench_measure::{WorkerProgram, WorkerRegistry, serve_registry};
use renderbench_model::Device;
use renderbench_registry as registry;
use renderbench_session::Technique;

/// Serves the worker protocol until standard input ends.
///
/// Renders with `technique` or, if that is `None`, with the registered technique of the requested name. Each frame
/// is followed by a busy wait of `slowdown` times its duration, which `calibrate` uses to inject regressions.
pub fn serve(technique: Option<&'static Technique>, slowdown: f64) -> io::Result<()> {
    let ranked_techniques = registry::list_ranked(Device::Cpu);
    let names = registry::list_all().map(|technique| technique.name.to_owned());
    let (ranked, on_request) =
        names.partition(|name| ranked_techniques.iter().any(|ranked| ranked.name == name));
    let scenes = BUILTINS.iter().map(|builtin| builtin.name.into()).collect();
    let find_technique = &|name: &str| technique.map_or_else(|| registry::find(name), Ok);
    serve_registry(
        WorkerRegistry { catalogue: Catalogue { scenes, ranked, on_request }, find_technique },
        slowdown,
    )
}

/// Returns the program that launches the current executable as a worker.
pub fn get_current_program() -> io::Result<WorkerProgram> {
    Ok(WorkerProgram::renderbench(std::env::current_exe()?))
}
