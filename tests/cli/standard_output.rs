//! Standard output: JSON, ANSI colours, closed pipes and shell completions.

use crate::Sandbox;

const RENDER_OPTIONS: &str = "--renderer raytrace --size 16x9";

/// Returns a sandbox that contains the image `sphere.png` and the run `run`.
fn create_populated_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run_for_text(0, &format!("render sphere.json {RENDER_OPTIONS} --out sphere.png"));
    sandbox.run_for_text(0, &format!("run sphere.json {RENDER_OPTIONS} --frames 1 --out run"));
    sandbox
}

fn list_json_commands() -> [String; 7] {
    [
        format!("run sphere.json {RENDER_OPTIONS} --frames 1"),
        format!("sweep threads sphere.json {RENDER_OPTIONS} --values 1,2 --budget 0.1"),
        "claims --size 16x9 --budget 0.1".into(),
        "list sphere.json".into(),
        "inspect sphere.json".into(),
        "diff sphere.png sphere.png".into(),
        "compare run run".into(),
    ]
}

#[test]
fn with_json_stdout_is_exactly_one_object() {
    let sandbox = create_populated_sandbox();
    for arguments in list_json_commands() {
        assert!(sandbox.run_for_json(0, &arguments).is_object(), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = create_populated_sandbox();
    let other_commands = [
        "--help",
        "schema",
        "completions zsh",
        "export run --format csv",
        "history add run --commit abc",
        "history",
    ];
    for arguments in list_json_commands().iter().map(String::as_str).chain(other_commands) {
        let (_, pipe) = std::io::pipe().unwrap();
        let exit_status =
            sandbox.create_command(arguments).stdout(pipe.try_clone().unwrap()).stderr(pipe).status();
        assert_eq!(exit_status.unwrap().code(), Some(0), "{arguments}");
    }
}

#[test]
fn no_color_and_pipes_disable_escape_sequences() {
    let sandbox = Sandbox::new();
    let has_escapes = |arguments, variables: &[&str]| {
        let mut command = sandbox.create_command(arguments);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        let output = command.envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    for arguments in ["--help", "run --size none"] {
        assert!(has_escapes(arguments, &["CLICOLOR_FORCE"]), "{arguments}");
        assert!(!has_escapes(arguments, &["CLICOLOR_FORCE", "NO_COLOR"]) && !has_escapes(arguments, &[]));
    }
    assert!(!has_escapes("inspect \x1b[31m.obj", &[]));
}

#[test]
fn completions_include_options_and_renderer_names() {
    for shell in ["bash", "fish", "zsh"] {
        let script = Sandbox::new().run_for_text(0, &format!("completions {shell}"));
        assert!(
            ["no-verify", "dda-columns", "soft-shadows"].iter().all(|expected| script.contains(expected)),
            "{shell}"
        );
    }
}
