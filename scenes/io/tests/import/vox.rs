use glam::IVec3;

use super::*;

fn encode_u32s(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn encode_chunk(id: &str, content: &[u8], children: &[u8]) -> Vec<u8> {
    [id.as_bytes(), &encode_u32s(&[content.len() as u32, children.len() as u32]), content, children].concat()
}

fn encode_file(chunks: &[Vec<u8>]) -> Vec<u8> {
    [&b"VOX "[..], &encode_u32s(&[150]), &encode_chunk("MAIN", &[], &chunks.concat())].concat()
}

/// Encodes a model of 2x3x4 cells. Each voxel is (x, y, z, palette index).
fn encode_model(count: u32, voxels: &[[u8; 4]]) -> Vec<u8> {
    let content = [&encode_u32s(&[count]), voxels.as_flattened()].concat();
    [encode_chunk("SIZE", &encode_u32s(&[2, 3, 4]), &[]), encode_chunk("XYZI", &content, &[])].concat()
}

fn encode_dictionary(pairs: &[[&str; 2]]) -> Vec<u8> {
    let strings = pairs
        .as_flattened()
        .iter()
        .map(|text| [&encode_u32s(&[text.len() as u32]), text.as_bytes()].concat());
    [encode_u32s(&[pairs.len() as u32]), strings.flatten().collect()].concat()
}

/// Encodes a transform node. `pairs` are both the node's attributes and its frame.
fn encode_transform(id: u32, child: u32, pairs: &[[&str; 2]]) -> Vec<u8> {
    let content = [
        encode_u32s(&[id]),
        encode_dictionary(pairs),
        encode_u32s(&[child, u32::MAX, 0, 1]),
        encode_dictionary(pairs),
    ];
    encode_chunk("nTRN", &content.concat(), &[])
}

fn encode_group(id: u32, children: &[u32]) -> Vec<u8> {
    encode_chunk("nGRP", &[encode_u32s(&[id, 0, children.len() as u32]), encode_u32s(children)].concat(), &[])
}

fn encode_shape(id: u32, model: u32) -> Vec<u8> {
    encode_chunk("nSHP", &encode_u32s(&[id, 0, 1, model, 0]), &[])
}

/// Encodes two instances of one voxel. `second_attributes` apply to the second instance.
fn encode_two_instances(second_attributes: &[[&str; 2]]) -> Vec<u8> {
    let voxel = encode_model(1, &[[1, 2, 3, 1]]);
    encode_file(&[
        voxel,
        encode_shape(9, 0),
        encode_group(0, &[1, 2]),
        encode_transform(1, 9, &[]),
        encode_transform(2, 9, second_attributes),
    ])
}

#[test]
fn a_model_is_converted_to_y_up_with_its_palette() {
    let mut palette = [[0, 0, 0, 255]; 256];
    palette[4] = [255, 0, 0, 255];
    let voxels = encode_model(2, &[[0, 0, 0, 1], [1, 2, 3, 5]]);
    let model =
        parse_model("a.vox", encode_file(&[voxels, encode_chunk("RGBA", palette.as_flattened(), &[])]));
    assert_eq!(model.statistics.bounds, Some([vec![0.0; 3], vec![2.0, 3.0, 4.0]]));
    assert_eq!(
        get_grid(&model).filled_cells().collect::<Vec<_>>(),
        [(IVec3::new(0, 0, 2), 0), (IVec3::new(1, 3, 0), 4)]
    );
    assert_eq!(model.materials[4].color, DVec3::X);
}

#[test]
fn the_scene_graph_rotates_and_translates_instances() {
    // 17 is a quarter turn about Z, which takes the centre (0.5, 1.5, 1.5) to (-1.5, 0.5, 1.5).
    let model = parse_model("a.vox", encode_two_instances(&[["_r", "17"], ["_t", "-10 0 5"]]));
    assert_eq!(model.statistics.bounds, Some([vec![-12.0, 0.0, 1.0], vec![1.0, 2.0, 7.0]]));
    assert_eq!((model.statistics.voxels, get_grid(&model).filled_cells().count()), (Some(2), 2));
}

#[test]
fn distant_instances_get_separate_grids_and_hidden_ones_give_a_warning() {
    assert_eq!(parse_model("a.vox", encode_two_instances(&[["_t", "2000 2000 1000"]])).parts.len(), 2);
    let model = parse_model("a.vox", encode_two_instances(&[["_t", "5 0 0"], ["_hidden", "1"]]));
    assert_eq!(get_grid(&model).filled_cells().count(), 1);
    assert_warns(&model, "hidden");
}

#[test]
fn errors_report_their_cause() {
    let voxel = || encode_model(1, &[[0, 0, 0, 1]]);
    let exponential_graph =
        (0..60).map(|id| encode_group(id, &[id + 1; 2])).chain([encode_shape(60, 0), voxel()]);
    for (bytes, cause) in [
        (encode_file(&[voxel()])[..50].to_vec(), "truncated"),
        (encode_file(&[encode_model(u32::MAX, &[[0, 0, 0, 1]])]), "larger than its chunk"),
        (encode_file(&[encode_model(1, &[[2, 0, 0, 1]])]), "out of range"),
        (encode_file(&[voxel(), encode_shape(0, 1)]), "model index 1 is out of range"),
        (encode_file(&[voxel(), encode_group(0, &[1]), encode_transform(1, 0, &[])]), "is its own ancestor"),
        (encode_file(&exponential_graph.collect::<Vec<_>>()), "instances are over the limit"),
        (encode_two_instances(&[["_r", "3"]]), "not a rotation"),
    ] {
        assert_rejected("a.vox", bytes, None, cause);
    }
}
