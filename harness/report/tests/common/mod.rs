//! Synthetic runs.

use std::path::Path;

use renderbench_results::{Case, Conversion, Device, ImagePaths, Run, Score, Settings, Status};

/// Names that need escaping or truncation, or that collide when converted to file names.
pub fn list_special_names() -> Vec<String> {
    let short_names = [
        "</svg></script><img src=x onerror=alert(1)>",
        "a/b",
        "a\\b",
        "A\"'&b",
        "=1+1",
        "../..",
        "場面\u{1}",
    ];
    short_names
        .map(String::from)
        .into_iter()
        .chain(["W".repeat(200), "W".repeat(201), "場".repeat(200)])
        .collect()
}

/// A verified, exact case whose five rounds lie within 2% of `fps`.
pub fn create_case(scene: &str, renderer: &str, fps: f64) -> Case {
    let mut case = Case {
        scene: scene.into(),
        renderer: renderer.into(),
        simd: Some("avx2".into()),
        settings: Settings {
            width: 320,
            height: 180,
            effects: "shadows".into(),
            threads: 2,
            ..Settings::default()
        },
        prepare_ns: 2_500_000,
        counters: [("eye_hits".into(), 57_600)].into(),
        score: Some(Score { flip: 0.0, ssim: 1.0, psnr: None, ..Score::default() }),
        ..Case::default()
    };
    for round in [0.98, 0.99, 1.0, 1.01, 1.02] {
        case.timings.add_round(&[0.9, 0.95, 0.95, 1.2].map(|frame| (frame * round * 1e9 / fps) as u64));
    }
    case
}

/// Adds a lossy conversion to `case`, and a score over the default error limit.
pub fn with_lossy_conversion(case: Case) -> Case {
    Case {
        conversions: vec![Conversion { name: "meshes to voxels".into(), lossless: false }],
        score: Some(Score {
            flip: 0.125,
            ssim: 0.8,
            psnr: Some(21.0),
            mismatch_fraction: 0.3,
            region_flip: None,
        }),
        ..case
    }
}

/// Sets the `status` and `reason` of `case`.
pub fn with_status(case: Case, status: Status, reason: &str) -> Case {
    Case { status, reason: Some(reason.into()), ..case }
}

/// A verified run.
pub fn create_run(cases: Vec<Case>) -> Run {
    Run { verified: true, cases, ..Run::default() }
}

/// A run with every kind of case, and speeds over four orders of magnitude. Copies its images to `directory`.
pub fn create_varied_run(directory: &Path) -> Run {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases");
    let copy_image = |name: &str| {
        let file = format!("{name}.png");
        std::fs::copy(Path::new(cases).join(&file), directory.join(&file)).unwrap();
        Some(file)
    };
    let with_images = |frame, case| Case {
        images: ImagePaths {
            frame: copy_image(frame),
            reference: copy_image("shapes"),
            flip: copy_image("inside"),
            cost_map: copy_image("maze"),
            cost_scale: Some("0 to 120 steps a pixel".into()),
        },
        ..case
    };
    let mut cases = vec![
        with_images(
            "two-lights",
            Case { approximations: vec!["shadow maps".into()], ..create_case("wide", "raster", 25_000.0) },
        ),
        with_images("shapes", create_case("wide", "raytrace", 0.9)),
        with_images("blocks", with_lossy_conversion(create_case("wide", "dda", 80.0))),
        with_images("shapes", Case { score: None, ..create_case("wide", "fixed-step", 0.7) }),
        with_images(
            "glass",
            with_status(create_case("wide", "raymarch", 1e6), Status::Failed, "3% of pixels are wrong"),
        ),
        with_status(create_case("wide", "isometric", 1.0), Status::Unsupported, "it needs its own camera"),
        Case { device: Device::Gpu, ..create_case("wide", "raster", 5000.0) },
    ];
    for name in list_special_names() {
        cases.extend([create_case(&name, "raster", 300.0), create_case(&name, "raytrace", 200.0)]);
        cases.push(with_images("maze", create_case(&name, &name, 50.0)));
        cases.push(with_status(create_case(&name, "dda", 1.0), Status::Failed, &name));
    }
    create_run(cases)
}
