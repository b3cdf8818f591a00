//! The input of a driver, which `drivers/worker.h` reads.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use bytemuck::NoUninit;
use renderbench_measure::protocol::Ready;
use rustix::io::{FdFlags, fcntl_setfd};

use super::frame::StaticFrame;

/// Named arrays, each preceded by the line `NAME BYTE_COUNT`. The file is unlinked, so a killed worker cannot leak it.
pub struct DriverPayload {
    file: File,
    /// The driver's reply to the `prepare` request.
    pub ready: Ready,
    pub environment_variables: Vec<(&'static str, OsString)>,
}

impl DriverPayload {
    pub fn new(frame: &StaticFrame) -> Result<Self> {
        let ready = Ready { previewed: true, threads: Some(frame.job.threads), ..Ready::default() };
        let mut payload = Self { file: tempfile::tempfile()?, ready, environment_variables: Vec::new() };
        payload.add_array("width", &[frame.job.width])?;
        payload.add_array("height", &[frame.job.height])?;
        Ok(payload)
    }

    pub fn add_array<T: NoUninit>(&mut self, name: &str, elements: &[T]) -> Result<()> {
        writeln!(self.file, "{name} {}", size_of_val(elements))?;
        Ok(self.file.write_all(bytemuck::cast_slice(elements))?)
    }

    /// Adds an empty array, whose presence is a boolean flag.
    pub fn with_flag(mut self, name: &str) -> Result<Self> {
        self.add_array::<u8>(name, &[])?;
        Ok(self)
    }

    /// Replaces this process with `driver`, so that the peak memory excludes scene loading.
    pub fn exec_driver(mut self, driver: &Path) -> Result<Infallible> {
        self.add_array("ready", &serde_json::to_vec(&self.ready)?)?;
        fcntl_setfd(&self.file, FdFlags::empty())?;
        let path = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let error = Command::new(driver).arg(path).envs(self.environment_variables).exec();
        Err(error).with_context(|| format!("cannot start {}", driver.display()))
    }
}
