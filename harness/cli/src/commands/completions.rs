//! `completions`.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use renderbench_model::Effect;
use renderbench_registry as registry;
use renderbench_simd::Simd;

pub fn generate_script(shell: Shell, program: Command) -> String {
    let mut program = program.mut_subcommands(|command| command.mut_args(add_possible_values));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "renderbench", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Declares the values of an option whose parser does not enumerate them.
fn add_possible_values(option: Arg) -> Arg {
    let values: Vec<_> = match option.get_long() {
        Some("renderer") => registry::list_all().map(|technique| technique.name).collect(),
        Some("simd") => Simd::available().into_iter().map(Simd::name).collect(),
        Some("effects") => Effect::ALL.into_iter().map(Effect::name).chain(["none"]).collect(),
        _ => return option,
    };
    option.value_parser(PossibleValuesParser::new(values))
}
