//! Runs the manual's examples at a reduced size, with fixtures for the files that they name.

use std::path::Path;

use renderbench::measure::registry;
use renderbench::store::Device;

use super::REPOSITORY_ROOT;
use crate::{SPHERE_SCENE, Sandbox, TETRAHEDRON_OBJ};

/// Arguments that require a display, a GPU, git or an external program. A command with one is only parsed.
const PARSE_ONLY_ARGUMENTS: [&str; 4] = ["view", "gpu", "--baseline", "--with"];

/// Overrides that shorten a command. Each applies if the option has an explicit or default value.
const FAST_OPTIONS: [(&str, &str); 7] = [
    ("size", "32x18"),
    ("pixel", "16,9"),
    ("complexity", "0.02"),
    ("budget", "0.2"),
    ("seconds", "0.001"),
    ("trials", "1"),
    ("slowdown", "0"),
];

/// The clap ids of the arguments that name a stored run.
const RUN_ARGUMENT_IDS: [&str; 4] = ["run", "runs", "old", "new"];

/// Parses `arguments` unchanged, then runs them with `FAST_OPTIONS`.
pub fn run_example(sandbox: &Sandbox, mut arguments: Vec<String>) {
    let command_line = ["renderbench"].into_iter().chain(arguments.iter().map(String::as_str));
    let matches = match renderbench_cli::parse(command_line.map(Into::into).collect()) {
        Ok(matches) => matches,
        Err(help) => return assert_eq!(help.exit_code(), 0, "{arguments:?}: {help}"),
    };
    if arguments.iter().any(|argument| PARSE_ONLY_ARGUMENTS.contains(&argument.as_str())) {
        return;
    }
    let (name, command) = matches.subcommand().unwrap();
    let command = command.subcommand().map_or(command, |(_, subcommand)| subcommand);
    let get_values = |id: &str| {
        command.try_get_raw(id).ok().flatten().into_iter().flatten().filter_map(|value| value.to_str())
    };

    for run in RUN_ARGUMENT_IDS.into_iter().flat_map(get_values) {
        create_run_fixture(sandbox, &mut arguments, run, name == "compare");
    }
    for argument in arguments.iter().filter(|&argument| get_values("out").all(|out| out != argument)) {
        create_file_fixture(sandbox, argument);
    }
    arguments.retain(|argument| argument != "--open");
    for (option, value) in FAST_OPTIONS.into_iter().filter(|(option, _)| get_values(option).next().is_some())
    {
        set_option(&mut arguments, option, Some(value));
    }
    if name == "run" || get_values("out").any(|out| out.ends_with(".gif")) {
        set_option(&mut arguments, "seconds", None);
        set_option(&mut arguments, "frames", Some("1"));
    }
    if ["run", "render", "explain"].contains(&name) {
        // Conversion to a grid takes seconds at the default resolution, regardless of the image size.
        let converters = registry::list_supported(Device::Cpu)
            .filter(|technique| registry::find_parameter(technique, "resolution").is_ok());
        arguments.extend(converters.map(|technique| format!("--set={}.resolution=16", technique.name)));
    }
    if name == "history" && get_values("runs").next().is_some() {
        // A build outside a repository has no commit of its own.
        set_option(&mut arguments, "commit", Some("first"));
    }
    sandbox.run_for_text(0, &shlex::try_join(arguments.iter().map(String::as_str)).unwrap());
}

/// Renders the JSON `scene` and asserts that the image is not uniform.
pub fn render_example_scene(scene: &str) {
    let sandbox = Sandbox::new();
    scene.split('"').for_each(|text| create_file_fixture(&sandbox, text));
    sandbox.write("example.json", scene);
    let output = sandbox
        .create_command("render example.json --renderer reference --size 32x18 --out example.png")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}in {scene}", String::from_utf8_lossy(&output.stderr));
    let image = sandbox.read_image("example.png");
    assert!(image.pixels().any(|pixel| *pixel != image[(0, 0)]), "uniform image for {scene}");
}

/// Sets `--option` to `value`, or removes it if `value` is `None`.
fn set_option(arguments: &mut Vec<String>, option: &str, value: Option<&str>) {
    let option = format!("--{option}");
    if let Some(index) = arguments.iter().position(|argument| *argument == option) {
        arguments.drain(index..index + 2);
    }
    arguments.extend(value.into_iter().flat_map(|value| [option.clone(), value.into()]));
}

/// Replaces the argument `run` with a generated run. Each has its own scene, so that any can be merged. If
/// `is_compared`, both sides are one run, so that they have a common case and timing noise cannot fail it.
fn create_run_fixture(sandbox: &Sandbox, arguments: &mut [String], run: &str, is_compared: bool) {
    let name = renderbench::store::to_safe_file_name(if is_compared { "compared" } else { run });
    sandbox.write(&format!("{name}.json"), SPHERE_SCENE);
    sandbox.run_for_text(
        0,
        &format!("run {name}.json --renderer raytrace --size 16x9 --frames 1 --out stored/{name}"),
    );
    arguments
        .iter_mut()
        .skip(1)
        .filter(|argument| *argument == run)
        .for_each(|argument| *argument = format!("stored/{name}"));
}

/// Creates the scene, model or image file `name`: a copy of the repository's file if it exists, otherwise a sample.
fn create_file_fixture(sandbox: &Sandbox, name: &str) {
    let read_sample =
        |name: &str| std::fs::read(format!("{REPOSITORY_ROOT}/scenes/io/tests/models/{name}")).unwrap();
    let (fixture, dependencies): (Vec<u8>, &[&str]) = match name.rsplit_once('.').unwrap_or_default().1 {
        "json" => (SPHERE_SCENE.into(), &[]),
        "obj" => (TETRAHEDRON_OBJ.into(), &[]),
        "vox" => (SINGLE_VOXEL_MODEL.into(), &[]),
        "ply" => (read_sample("square.ply"), &[]),
        "stl" => (read_sample("square.stl"), &[]),
        "nff" => (read_sample("still.nff"), &[]),
        "png" | "jpg" => (read_sample("tiles.png"), &[]),
        "gltf" | "glb" => (read_sample("pair.gltf"), &["tiles.png"]),
        "tmx" => (read_sample("yard.tmx"), &["tiles.tsx", "tiles.png"]),
        _ => return,
    };
    let path = sandbox.path(name);
    assert!(
        path.starts_with(sandbox.path("")) && !name.contains(".."),
        "{name} is outside the working directory"
    );
    let content = std::fs::read(Path::new(REPOSITORY_ROOT).join(name)).unwrap_or(fixture);
    for (path, content) in dependencies
        .iter()
        .map(|name| (path.with_file_name(name), read_sample(name)))
        .chain([(path.clone(), content)])
    {
        renderbench::store::write_atomically(&path, &content).unwrap();
    }
}

/// A MagicaVoxel file with one voxel.
const SINGLE_VOXEL_MODEL: &[u8] = b"VOX \x96\0\0\0MAIN\0\0\0\0\x2c\0\0\0\
    SIZE\x0c\0\0\0\0\0\0\0\x01\0\0\0\x01\0\0\0\x01\0\0\0\
    XYZI\x08\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\x01";
