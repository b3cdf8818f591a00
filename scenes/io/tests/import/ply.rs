use glam::{Vec2, Vec3};

use super::*;

const VERTICES: &str = "element vertex 3\nproperty double x\nproperty double y\nproperty double z\n";
const FACES: &str = "element face 1\nproperty list uchar uint vertex_index\n";

fn encode_binary(big_endian: bool, last_index: u32) -> Vec<u8> {
    let order = if big_endian { "big" } else { "little" };
    let header = format!("ply\r\nformat binary_{order}_endian 1.0\r\n{VERTICES}{FACES}end_header\r\n");
    let positions = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0];
    let positions = positions.map(if big_endian { f64::to_be_bytes } else { f64::to_le_bytes });
    let indices = [0, 1, last_index].map(if big_endian { u32::to_be_bytes } else { u32::to_le_bytes });
    [header.as_bytes(), positions.as_flattened(), &[3], indices.as_flattened()].concat()
}

fn format_ascii_triangle(declarations: &str, rows: &str) -> String {
    format!("ply\nformat ascii 1.0\n{VERTICES}{declarations}end_header\n0 0 0\n1 0 0\n0 1 0\n{rows}\n")
}

#[test]
fn ascii_keeps_f64_precision_and_colors_among_unknown_properties() {
    let model = load_fixture("square.ply");
    assert_eq!(get_mesh(&model).triangles, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(get_mesh(&model).positions[2], DVec3::new(500002.125, 6000001.001, 0.0));
    assert_near(get_mesh(&model).colors[3].as_dvec3(), [0.2158605; 3]);
}

#[test]
fn both_byte_orders_are_read() {
    for big_endian in [false, true] {
        assert_eq!(
            compute_area_vectors(get_mesh(&parse_model("a.ply", encode_binary(big_endian, 2)))),
            [DVec3::Z * 3.0]
        );
    }
}

#[test]
fn per_face_colors_and_uvs_are_imported() {
    let face_properties =
        "property list uchar float texcoord\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n";
    let declarations = format!("comment TextureFile tiles.png\n{FACES}{face_properties}");
    let model =
        parse_model("a.ply", format_ascii_triangle(&declarations, "3 0 1 2 6 0 0 1 0 0 0.75 0 255 0"));
    let last = get_mesh(&model).triangles[0][2] as usize;
    assert_eq!((get_mesh(&model).uvs[last], get_mesh(&model).colors[last]), (Vec2::new(0.0, 0.25), Vec3::Y));
    assert!(model.materials[0].texture.is_some());
}

#[test]
fn strips_keep_their_winding() {
    let strips = "element tristrips 1\nproperty list int int vertex_indices\n";
    let model = parse_model("a.ply", format_ascii_triangle(strips, "8 0 1 2 0 -1 2 1 0"));
    assert_eq!(get_mesh(&model).triangles, [[0, 1, 2], [1, 0, 2], [2, 1, 0]]);
}

#[test]
fn edges_and_point_clouds_are_reported_as_unsupported() {
    let edges = format!("{FACES}element edge 1\nproperty int vertex1\nproperty int vertex2\n");
    assert_warns(
        &parse_model("a.ply", format_ascii_triangle(&edges, "3 0 1 2\n0 1")),
        "lines are not supported",
    );
    assert_rejected("a.ply", format_ascii_triangle("", ""), None, "points are not supported; skipped 3");
}

#[test]
fn errors_report_their_line_or_row() {
    for (from, to, line, cause) in [
        ("4 0 1 2 3 7", "4 0 1 2 4 7", 18, "face 0: vertex index 4 is out of range"),
        ("4 0 1 2 3 7", "4 0 1 2 -1 7", 18, "vertex index -1 is out of range"),
        ("500002.125", "NaN", 20, "vertex 1: NaN"),
        ("2 0.5 0.5", "", 22, "truncated"),
        ("vertex 4", "vertex 4000000000", 7, "larger than the file"),
        ("float x", "real x", 8, "`real` is not a PLY type"),
        ("float x", "float w", 7, "requires the properties x, y and z"),
    ] {
        assert_rejected("a.ply", edit_fixture("square.ply", from, to), Some(line), cause);
    }
    assert_rejected("a.ply", encode_binary(false, 3), None, "out of range");
    assert_rejected("a.ply", encode_binary(false, 2).split_last().unwrap().1, None, "truncated");
}
