use super::*;

/// Encodes one facet, with a header that starts with `solid` like an ASCII file.
fn encode_binary(count: u32, x: f32) -> Vec<u8> {
    let facet = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, x, 0.0, 0.0, 0.0, 3.0, 0.0].map(f32::to_le_bytes);
    [format!("{:80}", "solid part").as_bytes(), &count.to_le_bytes(), facet.as_flattened(), &[0, 0]].concat()
}

#[test]
fn every_ascii_solid_is_imported_and_welded() {
    let model = load_fixture("square.stl");
    assert_eq!(compute_area_vectors(get_mesh(&model)), [DVec3::Z; 2]);
    assert_eq!(get_mesh(&model).positions.len(), 4);
}

#[test]
fn a_binary_file_may_start_with_solid_and_end_with_padding() {
    for padding in ["", "\r\n"] {
        let model = parse_model("a.stl", [&encode_binary(1, 2.0), padding.as_bytes()].concat());
        assert_eq!(compute_area_vectors(get_mesh(&model)), [DVec3::Z * 3.0]);
    }
}

#[test]
fn errors_report_their_cause() {
    assert_rejected(
        "a.stl",
        encode_binary(u32::MAX, 2.0),
        None,
        "declares 4294967295 triangles, but the file contains 1",
    );
    assert_rejected("a.stl", &encode_binary(1, 2.0)[..120], None, "truncated");
    assert_rejected("a.stl", encode_binary(1, f32::NAN), None, "triangle 1: NaN");
    assert_rejected("a.stl", edit_fixture("square.stl", "vertex 2 0 0", "vertex 2 inf 0"), Some(5), "finite");
    assert_rejected("a.stl", edit_fixture("square.stl", "vertex 2 0 0", ""), Some(7), "at least 3 vertices");
    assert_rejected("a.stl", edit_fixture("square.stl", "ENDSOLID\n", ""), Some(17), "truncated");
}
