#![no_main]

const OBJ_BODY: &str =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nusemtl clay\nf 1/1 2/1 3/1\nusemtl Tiles #2\nf 3 2 1";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mtl_path = std::env::temp_dir().join(format!("renderbench-fuzz-{}.mtl", std::process::id()));
    std::fs::write(&mtl_path, bytes).expect("the temporary directory is writable");
    renderbench_fuzz::check_import(
        "fuzzed.obj",
        format!("mtllib {}\n{OBJ_BODY}", mtl_path.display()).as_bytes(),
    );
});
