//! The examples at the end of `--help`. The CLI tests execute them.

use clap::Command;

use crate::exit_status::EXIT_STATUS_HELP;

/// The command-line arguments of an example, and its description.
type Example = [&'static str; 2];

const OVERVIEW_EXAMPLES: &[Example] = &[
    ["", "rank the techniques on the built-in scenes"],
    ["run model.obj", "rank them on your model"],
    ["render knot --renderer raytrace --out knot.png", "render an image"],
    ["sweep complexity knot", "find where the ranking changes"],
    ["gate --baseline main", "test this build for regressions against a commit"],
    ["help run", "show the options and examples of a command"],
];

/// Each appears in the help of the command that is its first argument.
const COMMAND_EXAMPLES: &[Example] = &[
    ["run model.obj --open", "rank the techniques on your model, and open the report"],
    ["run maze --renderer dda,raster --size 1920x1080", "benchmark two renderers"],
    ["run knot --max-error 0.2", "also rank techniques with a larger image error"],
    ["run blocks --device gpu --out today", "benchmark only the GPU"],
    ["sweep resolution model.obj", "measure frame time against pixel count"],
    ["sweep --max-error 0.01", "find the fastest technique at equal quality"],
    ["sweep fixed-step.step --values 0.01,0.1,1", "measure a parameter's effect on speed and error"],
    ["claims --budget 120", "test all claims in two minutes"],
    ["render knot --renderer raytrace --out knot.png", "render one frame"],
    ["render maze --renderer dda-columns --out maze.gif", "render the animation"],
    ["render shapes --renderer raymarch --show work --out work.png", "render a heat map of per-pixel cost"],
    [
        "explain shapes --renderer fixed-step,raymarch --out ray.png",
        "compare fixed steps with sphere tracing",
    ],
    ["view city --renderer raster", "fly through a built-in scene"],
    ["list", "list all scenes, renderers and parameters"],
    ["list model.obj --device gpu", "list the GPU renderers that support your model"],
    ["inspect model.obj --json", "print counts, area and bounds for a script"],
    ["init model.obj --out scene.json", "create a scene file with an editable camera and lights"],
    ["schema > scene.schema.json", "save it for an editor, to name in a scene's \"$schema\""],
    ["diff expected.png actual.png --out errors.png", "print the metrics, and write the FLIP error map"],
    ["compare before after", "compare two output directories of `run`"],
    ["gate --baseline main", "test against a commit of this repository"],
    ["gate --baseline ./old-renderbench knot --markdown", "test against a binary, for a pull request"],
    ["calibrate --trials 20 --slowdown 0,3", "count false positives, and false negatives at 3%"],
    ["history add today", "record a run"],
    ["history", "chart all recorded runs"],
    ["report today --open", "rebuild a report, and open it"],
    ["report shard-1 shard-2 --out merged", "merge runs"],
    ["export today --format csv", "export for a spreadsheet"],
    ["completions bash > renderbench.bash", "save the script, to source from ~/.bashrc"],
];

/// Appends the examples to the help of `program` and of each visible subcommand.
pub fn add_examples(program: Command) -> Command {
    let overview = format!("{}\n{EXIT_STATUS_HELP}", format_examples(OVERVIEW_EXAMPLES));
    program.after_help(overview).mut_subcommands(|command| {
        let is_for_command =
            |[arguments, _]: &Example| arguments.split(' ').next() == Some(command.get_name());
        let examples: Vec<_> = COMMAND_EXAMPLES.iter().copied().filter(is_for_command).collect();
        if command.is_hide_set() { command } else { command.after_help(format_examples(&examples)) }
    })
}

fn format_examples(examples: &[Example]) -> String {
    let width = examples.iter().map(|[arguments, _]| arguments.len()).max().unwrap_or(0);
    let lines = examples
        .iter()
        .map(|[arguments, purpose]| format!("  renderbench {arguments:width$}  # {purpose}\n"));
    format!("Examples:\n{}", lines.collect::<String>())
}
