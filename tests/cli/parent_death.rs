//! Workers exit when their parent is killed.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::Sandbox;

/// Only bounds a failing test.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A worker that blocks in a frame, in a child process. Both keep the FIFO `alive` open until they exit.
const BLOCKING_WORKER: &str = r#"
read -r request; echo '{"ready": {}}'; read -r request
exec 3> alive
(echo drawing >&3; exec sleep 120) &
wait"#;

#[test]
fn a_worker_and_its_children_exit_when_the_parent_is_killed_during_a_frame() {
    let sandbox = Sandbox::new();
    sandbox.write("worker.sh", BLOCKING_WORKER);
    let fifo_path = sandbox.path("alive");
    assert!(Command::new("mkfifo").arg(&fifo_path).status().unwrap().success());
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || {
        let mut fifo = BufReader::new(File::open(fifo_path).unwrap());
        sender.send(fifo.skip_until(b'\n').unwrap()).unwrap();
        sender.send(fifo.read(&mut [0]).unwrap()).unwrap();
    });

    let arguments = "run sphere.json --size 16x9 --no-verify --renderer slow --with 'slow=sh worker.sh'";
    let mut parent = sandbox
        .create_command(arguments)
        .env("TMPDIR", sandbox.path(""))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let started = events.recv_timeout(TIMEOUT);
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_eq!(started, Ok("drawing\n".len()));
    assert_eq!(events.recv_timeout(TIMEOUT), Ok(0), "expected the end of the FIFO");
}
