use std::fs;

use glam::{Vec2, Vec3};
use renderbench_model::LightKind;

use super::*;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn a_concave_face_keeps_its_outline_and_winding() {
    let area_vectors = compute_area_vectors(get_mesh(&load_fixture("gable.obj")));
    assert_eq!(area_vectors.len(), 5);
    assert!(area_vectors[..4].iter().all(|area_vector| area_vector.y >= 0.0));
    assert_eq!(area_vectors[..4].iter().sum::<DVec3>(), DVec3::Y * 3.0);
}

#[test]
fn materials_and_attributes_are_read() {
    let model = load_fixture("gable.obj");
    let [clay, tiles] = model.materials[..].as_array().unwrap();
    let mesh = get_mesh(&model);
    assert_eq!((clay.color, clay.reflect), (DVec3::new(0.8, 0.5, 0.3), 0.25));
    assert_eq!((tiles.color, tiles.transmit, tiles.ior), (DVec3::ONE, 0.25, 1.3));
    assert_near(tiles.texture.as_ref().unwrap().image.sample(0.1, 0.9), [0.0, 0.0, 1.0]);
    assert_eq!(mesh.slots, [0, 0, 0, 0, 1]);
    let [_, right, apex] = mesh.triangles[4].map(|vertex| vertex as usize);
    assert_eq!([mesh.uvs[right], mesh.uvs[apex]], [Vec2::new(2.0, 1.0), Vec2::new(1.0, 0.0)]);
    assert_eq!([mesh.normals[right], mesh.normals[5]], [Vec3::Z, Vec3::ZERO]);
    assert_eq!(model.warnings, [""; 0]);
}

#[test]
fn large_coordinates_keep_f64_precision() {
    let model = parse_model("a.obj", "f 1 2 3\nv 6000000.001 0 0\nv 6000000.002 0 0\nv 6000000.001 1 0");
    assert_eq!(get_mesh(&model).positions[1].x, 6000000.002);
}

#[test]
fn vertex_colors_are_srgb_in_unit_or_byte_range() {
    for max_value in ["1", "255"] {
        let model = parse_model("a.obj", format!("v 0 0 0 {max_value} 0 0\nv 1 0 0\nv 0 1 0 1\nf 1 2 3"));
        assert_eq!(get_mesh(&model).colors, [Vec3::X, Vec3::ONE, Vec3::ONE]);
        assert_eq!(model.materials[0].color, DVec3::ONE);
    }
}

/// Loads a textured triangle whose material is `statement`, in a directory with `My Maps/wood grain.png`.
fn load_with_material(statement: &str) -> Result<Model, import::ImportError> {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("My Maps")).unwrap();
    fs::copy(get_fixture_path("tiles.png"), directory.path().join("My Maps/wood grain.png")).unwrap();
    fs::copy(get_fixture_path("tiles.png"), directory.path().join("beside.png")).unwrap();
    fs::write(directory.path().join("my room.mtl"), format!("newmtl a\n{statement}\n")).unwrap();
    let model = format!("mtllib my room.mtl\nusemtl a\nvt 0 0\n{TRIANGLE}f 1/1 2/1 3/1");
    import::parse(&directory.path().join("a.obj"), model.as_bytes())
}

#[test]
fn texture_paths_tolerate_backslashes_case_and_absolute_directories() {
    for name in [r"My Maps\wood grain.png", r#""my maps\\WOOD GRAIN.PNG""#, r"C:\Users\art\beside.png # old"]
    {
        let model = load_with_material(&format!("map_Kd {name}")).unwrap();
        assert!(model.materials[0].texture.is_some() && model.warnings.is_empty(), "{name}");
    }
}

#[test]
fn a_missing_library_or_texture_gives_one_warning() {
    let model =
        parse_model("a.obj", edit_fixture("gable.obj", "gable.mtl", "missing.mtl\nmtllib missing.mtl"));
    assert_warns(&model, "missing.mtl");
    assert_eq!(model.materials[1], Default::default());
    assert_warns(&load_with_material("map_Kd missing.png").unwrap(), "missing.png");
    assert_warns(&load_with_material("map_Kd https://example.invalid/beside.png").unwrap(), "network");
    assert_warns(&parse_model("a.obj", edit_fixture("gable.obj", "usemtl clay", "usemtl mud")), "`mud`");
}

#[test]
fn a_library_error_reports_the_library_path() {
    let error = load_with_material("Kd 1 red 0").unwrap_err();
    assert!(error.to_string().ends_with("my room.mtl, line 2: `red` is not a number"), "{error}");
}

#[test]
fn only_a_small_emitter_becomes_a_point_light() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.mtl"), "newmtl emitter\nKd 0\nKe 10 10 5").unwrap();
    let load = |faces: &str| {
        let model =
            format!("mtllib a.mtl\nv 0 0 0\nv 0 0 6\nv 6 0 0\nv 1 4 1\nv 2.5 4 1\nv 1 4 2.5\n{faces}");
        import::parse(&directory.path().join("a.obj"), model.as_bytes()).unwrap()
    };
    let lit_model = load("f 1 2 3\nusemtl emitter\nf 4 5 6");
    let LightKind::Point { position, .. } = lit_model.lights[0].kind else { panic!("not a point light") };
    assert!((position.x, position.z) == (1.5, 1.5) && (3.0..4.0).contains(&position.y), "{position}");
    assert_near(lit_model.materials[1].color, [1.0, 1.0, 0.5]);
    assert_eq!(load("usemtl emitter\nf 1 2 3\nf 4 5 6").lights, []);
}

#[test]
fn lines_and_points_are_reported_as_unsupported() {
    assert_warns(
        &parse_model("a.obj", format!("{TRIANGLE}f 1 2 3\nl 1 2\nl 2 3")),
        "lines are not supported; skipped 2",
    );
    assert_rejected("a.obj", TRIANGLE, None, "points are not supported");
}

#[test]
fn errors_report_their_line() {
    for (statement, cause) in [
        ("f 1 2 4", "vertex index 4 is out of range"),
        ("f 1 2 -4", "vertex index -4 is out of range"),
        ("f 0 1 2", "vertex index 0 is out of range"),
        ("f 1//1 2//1 3//1", "normal index 1 is out of range"),
        ("f 1 2", "at least 3 vertices"),
        ("v 1 2", "truncated"),
        ("v nan 0 0", "NaN is not a finite number"),
        ("v 1e300 0 0", "over the limit"),
        ("v 1,5 0 0", "`1,5` is not a number"),
        (&format!("f{}", " 1".repeat(100_001)), "over the limit of 100000"),
    ] {
        assert_rejected("a.obj", format!("{TRIANGLE}{statement}"), Some(4), cause);
    }
}
