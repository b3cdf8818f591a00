use base64::prelude::{BASE64_STANDARD, Engine};
use renderbench_model::{Camera, LightKind};
use serde_json::{Value, json};

use super::*;

/// Returns the fixture with a value set at each JSON pointer.
fn patch_fixture(changes: &[(&str, Value)]) -> String {
    let mut document: Value = serde_json::from_str(&read_fixture("pair.gltf")).unwrap();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        document.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    document.to_string()
}

fn decode_fixture_buffer() -> Vec<u8> {
    BASE64_STANDARD
        .decode(read_fixture("pair.gltf").split("base64,").nth(1).unwrap().split('"').next().unwrap())
        .unwrap()
}

fn encode_glb(buffer: &[u8]) -> Vec<u8> {
    let encode_chunk = |chunk_type: &[u8], content: &[u8]| {
        [&(content.len() as u32).to_le_bytes(), chunk_type, content].concat()
    };
    let json = patch_fixture(&[("/buffers/0/uri", Value::Null)]);
    let chunks =
        [encode_chunk(b"JSON", json.as_bytes()), encode_chunk(b"BIN\0", buffer), encode_chunk(b"MORE", b"")]
            .concat();
    [&b"glTF\x02\0\0\0"[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}

#[test]
fn instances_share_a_mesh_and_keep_f64_precision() {
    let model = load_fixture("pair.gltf");
    assert_eq!(model.parts[0].geometry.address(), model.parts[1].geometry.address());
    assert_near(model.parts[1].bounds().min, [5999998.001, 0.0, 0.0]);
    assert_eq!(model.materials[0].color, DVec3::new(1.0, 0.5, 1.0));
    assert!(model.materials[0].texture.is_some() && model.warnings.is_empty());
    assert_eq!(parse_model("a.glb", encode_glb(&decode_fixture_buffer())).parts, model.parts);
}

#[test]
fn camera_and_lights_are_imported() {
    let model = load_fixture("pair.gltf");
    let Some(Camera::Perspective { position, look_at, fov, .. }) = model.camera else { panic!("no camera") };
    assert_near(position, [6000000.001, 0.0, 3.0]);
    assert_near((look_at - position).normalize(), [0.0, 0.0, -1.0]);
    assert_eq!(fov, 0.5f64.to_degrees());
    let LightKind::Directional { to_light, .. } = model.lights[0].kind else {
        panic!("not a directional light")
    };
    assert_near(to_light, [0.0, 1.0, 0.0]);
    assert_near(model.lights[0].color, [1.0; 3]);
}

#[test]
fn gpu_instancing_creates_one_part_per_instance() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let model = parse_model("a.gltf", patch_fixture(&[("/nodes/1/extensions", instancing)]));
    assert_eq!(model.parts.len(), 4);
    assert_near(model.parts[2].transform.translation, [5999998.001, 0.0, 0.0]);
}

#[test]
fn sparse_values_replace_their_base() {
    let indices = json!({"bufferView": 1, "byteOffset": 2, "componentType": 5123});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 24}});
    let changes = [("/accessors/0/sparse", sparse), ("/accessors/0/bufferView", Value::Null)];
    assert_eq!(
        get_mesh(&parse_model("a.gltf", patch_fixture(&changes))).positions,
        [DVec3::ZERO, DVec3::Y, DVec3::ZERO]
    );
}

#[test]
fn texture_transform_applies_to_uvs() {
    let transform = json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 1]});
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions";
    let model =
        parse_model("a.gltf", patch_fixture(&[(pointer, json!({"KHR_texture_transform": transform}))]));
    assert_near(get_mesh(&model).uvs[1].as_dvec2().extend(0.0), [0.0, 0.5, 0.0]);
}

#[test]
fn an_index_may_have_a_decimal_point() {
    assert_eq!(
        parse_model("a.gltf", patch_fixture(&[("/nodes/1/mesh", json!(0.0))])).parts,
        load_fixture("pair.gltf").parts
    );
}

#[test]
fn a_scale_of_zero_flattens_the_mesh() {
    let model = parse_model("a.gltf", patch_fixture(&[("/nodes/1/scale", json!([2, 1, 0]))]));
    assert_eq!(compute_area_vectors(get_mesh(&model)), [DVec3::Z]);
}

#[test]
fn unsupported_content_gives_a_warning() {
    let modes = [4, 1].map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode}));
    for (pointer, value, warning) in [
        ("/meshes/0/primitives", json!(modes), "lines are not supported"),
        ("/images/0/uri", json!("missing.png"), "missing.png"),
        ("/images/0/uri", json!("https://example.invalid/tiles.png"), "network"),
        ("/materials/0/alphaMode", json!("MASK"), "alpha"),
        ("/animations", json!([{}]), "rest pose"),
    ] {
        assert_warns(&parse_model("a.gltf", patch_fixture(&[(pointer, value)])), warning);
    }
}

#[test]
fn errors_report_their_cause() {
    let chain: Vec<_> = (1..300).map(|child| json!({"children": [child]})).collect();
    for (pointer, value, cause) in [
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "KHR_draco_mesh_compression"),
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/nodes/1/children", json!([0]), "node 0 is its own ancestor"),
        ("/nodes/1/mesh", json!(1), "mesh index 1 is out of range"),
        ("/nodes/1/scale", json!("big"), "nodes[1].scale: invalid type"),
        ("/nodes", json!(chain), "levels of nesting"),
        ("/accessors/0/count", json!(2), "vertex index 2 is out of range"),
        ("/accessors/0/count", json!(u64::MAX), "larger than its data"),
        ("/bufferViews/0/byteLength", json!(600), "larger than its buffer"),
        ("/buffers/0/byteLength", json!(600), "truncated"),
        ("/buffers/0/uri", json!("missing.bin"), "missing.bin"),
        ("/buffers/0/uri", json!("http://example.invalid/a.bin"), "network"),
        ("/buffers/0/uri", json!(get_fixture_path("tiles.png")), "not a relative path"),
    ] {
        assert_rejected("a.gltf", patch_fixture(&[(pointer, value)]), None, cause);
    }
    assert_rejected("a.gltf", &read_fixture("pair.gltf")[..50], Some(3), "truncated");
    assert_rejected("a.gltf", "{\n\"scene\": NaN}", Some(2), "invalid JSON");
    assert_rejected("a.glb", &encode_glb(&decode_fixture_buffer())[..100], None, "truncated");
    assert_rejected(
        "a.glb",
        encode_glb(&[&f32::NAN.to_le_bytes(), &decode_fixture_buffer()[4..]].concat()),
        None,
        "NaN",
    );
}
