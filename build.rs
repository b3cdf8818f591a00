//! Embeds the compiler version, the Cargo profile and the git commit as compile-time environment variables.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    let compiler_version = env::var("RUSTC").ok().and_then(|rustc| capture_stdout(&rustc, &["--version"]));
    println!("cargo::rustc-env=RENDERBENCH_COMPILER={}", compiler_version.unwrap_or_default());
    println!("cargo::rustc-env=RENDERBENCH_PROFILE={}", env::var("PROFILE").unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");

    // Without the `.git` check, an unpacked package would report the commit of an enclosing repository.
    if Path::new(".git").exists()
        && let Some(commit) = capture_stdout("git", &["rev-parse", "HEAD"])
    {
        println!("cargo::rustc-env=RENDERBENCH_COMMIT={commit}");
        if let Some(reflog_path) = capture_stdout("git", &["rev-parse", "--git-path", "logs/HEAD"])
            && Path::new(&reflog_path).exists()
        {
            println!("cargo::rerun-if-changed={reflog_path}");
        }
    }
}

/// Returns the trimmed standard output of `program`, or `None` if it fails.
fn capture_stdout(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
