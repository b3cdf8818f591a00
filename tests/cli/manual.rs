//! The manual's tables match the program's output, and its example commands and scenes run.

mod examples;
mod markdown;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::Sandbox;
use examples::{render_example_scene, run_example};
use markdown::{extract_code_blocks, extract_commands, extract_inline_commands};

const REPOSITORY_ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read_page(name: &str) -> String {
    std::fs::read_to_string(format!("{REPOSITORY_ROOT}/docs/{name}.md")).unwrap()
}

/// Returns the text of the README and of every page.
fn read_all_pages() -> Vec<String> {
    fn list_files(path: PathBuf) -> Vec<PathBuf> {
        let Ok(entries) = path.read_dir() else { return vec![path] };
        entries.flat_map(|entry| list_files(entry.unwrap().path())).collect()
    }
    let paths =
        ["README.md", "docs"].into_iter().flat_map(|name| list_files(Path::new(REPOSITORY_ROOT).join(name)));
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn example_commands_run() {
    let mut command_count = 0;
    let mut seen_inline_commands = BTreeSet::new();
    for page in read_all_pages() {
        let sandbox = Sandbox::new();
        let scripts = extract_code_blocks(&page, &["sh", "bash", "shell", "console"]);
        let inline_commands = extract_inline_commands(&page)
            .into_iter()
            .filter(|arguments| seen_inline_commands.insert(arguments.clone()));
        for arguments in scripts.into_iter().flat_map(extract_commands).chain(inline_commands) {
            run_example(&sandbox, arguments);
            command_count += 1;
        }
    }
    assert!(command_count >= 20, "only {command_count} commands were found");
}

#[test]
fn example_scenes_render() {
    let pages = read_all_pages();
    let scenes = pages.iter().flat_map(|page| extract_code_blocks(page, &["json", "jsonc"]));
    let scenes: Vec<_> = scenes.filter(|text| text.contains(r#""objects""#)).collect();
    assert!(scenes.len() >= 3);
    scenes.into_iter().for_each(render_example_scene);
}

#[test]
fn the_help_of_every_command_has_examples_that_run() {
    let overview = Sandbox::new().run_for_text(0, "--help");
    let command_lines = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names: Vec<_> = command_lines.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"run") && names.contains(&"completions"), "{names:?}");
    for name in names {
        let sandbox = Sandbox::new();
        let help =
            if name == "help" { overview.clone() } else { sandbox.run_for_text(0, &format!("help {name}")) };
        let examples = extract_commands(help.split_once("Examples:").unwrap_or_default().1);
        assert!(!examples.is_empty(), "`{name}` has no example");
        examples.into_iter().for_each(|arguments| run_example(&sandbox, arguments));
    }
}

#[test]
fn the_support_matrix_matches_the_output_of_list() {
    let listing = Sandbox::new().run_for_text(0, "list");
    let rows = listing
        .lines()
        .skip_while(|line| !line.contains("SUPPORT MATRIX"))
        .take_while(|line| !line.is_empty());
    let manual = read_page("techniques");
    let mut row_count = 0;
    for row in rows {
        let cells: Vec<_> = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
        let row_suffix = format!("| {} |", cells[1..].join(" | "));
        let row_prefix = if row_count == 0 { "| Scene " } else { &format!("| {} ", cells[0]) };
        assert!(
            manual.contains(&format!("{row_prefix}{row_suffix}")),
            "docs/techniques.md lacks: {row_prefix}{row_suffix}"
        );
        row_count += 1;
    }
    assert!(row_count > renderbench::scenes::BUILTINS.len());
}

#[test]
fn every_built_in_scene_is_in_the_gallery() {
    let manual = read_page("techniques");
    for scene in renderbench::scenes::BUILTINS {
        let image_path = format!("images/{}.png", scene.name);
        assert!(manual.contains(&image_path), "{image_path}");
        assert!(image::open(format!("{REPOSITORY_ROOT}/docs/{image_path}")).is_ok(), "{image_path}");
    }
}
