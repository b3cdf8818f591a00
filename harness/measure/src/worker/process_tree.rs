//! Ties the lifetime of a worker and its descendants to a value in this process.
//!
//! They are killed when the [`ProcessTree`] is dropped, and when this process ends without dropping it. They do not
//! receive the terminal's Ctrl-C, which would look like a crash.

pub(super) use platform::ProcessTree;

#[cfg(unix)]
mod platform {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};

    /// Blocks until standard input is closed, as the kernel does when this process dies, then kills the group `$1`.
    /// `PR_SET_PDEATHSIG` is no substitute: it is Linux-only, and misses the children of a wrapper script.
    const WATCHDOG_SCRIPT: &str = r#"read -r line; kill -s KILL -- "-$1""#;

    /// A process group. Drop it before waiting for the leader, whose id may be reused afterwards.
    pub struct ProcessTree {
        group: Pid,
        /// `None` on a system without a shell, where an orphaned worker ends only when it next reads its input.
        watchdog: Option<Child>,
    }

    impl ProcessTree {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let child = command.process_group(0).spawn()?;
            let watchdog = Command::new("/bin/sh")
                .args(["-c", WATCHDOG_SCRIPT, "renderbench-watchdog", &child.id().to_string()])
                .env_clear()
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                // It must survive a signal that is sent to the whole group of this process.
                .process_group(0)
                .spawn();
            let tree = Self { group: Pid::from_child(&child), watchdog: watchdog.ok() };
            Ok((child, tree))
        }
    }

    impl Drop for ProcessTree {
        fn drop(&mut self) {
            let _ = kill_process_group(self.group, Signal::KILL);
            if let Some(watchdog) = &mut self.watchdog {
                let _ = watchdog.kill();
                let _ = watchdog.wait();
            }
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;
    use std::process::{Child, Command};

    use win32job::{ExtendedLimitInfo, Job};

    /// Disables Ctrl-C for the new process and its descendants.
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    /// A job object, whose processes are killed when its handle is closed.
    pub struct ProcessTree {
        _job: Job,
    }

    impl ProcessTree {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
            let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
            // This fails if the worker has already exited, which the first request reports with its exit status.
            let _ = job.assign_process(child.as_raw_handle() as isize);
            Ok((child, Self { _job: job }))
        }
    }
}
