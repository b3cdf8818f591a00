#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| renderbench_fuzz::check_import("fuzzed.vox", bytes));
