//! Shared code of the fuzz targets. `docs/formats.md` explains how to run them.

#[path = "../../scenes/io/tests/import/validate.rs"]
mod validate;

use std::path::{Path, PathBuf};

use renderbench_io::import;

/// Returns a path in the test fixture directory, so that references to the fixtures' materials and images resolve.
pub fn get_fixture_path(file_name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenes/io/tests/models").join(file_name)
}

/// Imports `bytes` as the fixture `file_name`. Panics unless the result is an error or a valid model.
pub fn check_import(file_name: &str, bytes: &[u8]) {
    if let Ok(model) = import::parse(&get_fixture_path(file_name), bytes) {
        validate::assert_valid_model(&model);
    }
}
