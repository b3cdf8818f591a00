//! Flattening of scene objects to parts.

use std::sync::Arc;

use glam::{DVec3, IVec3, UVec3};
use renderbench_io::Scene;
use renderbench_model::{Aabb64, Effects, Geometry, Mapping, Primitive, Solid, World};

use crate::{SPHERE, parse_objects, parse_scene};

const RED: DVec3 = DVec3::X;
const BLUE: DVec3 = DVec3::Z;

fn get_colors(world: &World, part: usize) -> Vec<DVec3> {
    world.parts()[part].materials.iter().map(|&id| world.materials()[id as usize].color).collect()
}

fn get_solid(world: &World, part: usize) -> Arc<Solid> {
    let Geometry::Solid(solid) = &world.parts()[part].geometry else { panic!("not a solid") };
    solid.clone()
}

fn assert_bounds(bounds: Aabb64, min: [f64; 3], max: [f64; 3]) {
    assert!(
        bounds.min.abs_diff_eq(min.into(), 1e-6) && bounds.max.abs_diff_eq(max.into(), 1e-6),
        "{bounds:?}"
    );
}

#[test]
fn an_empty_scene_has_the_defaults() {
    let scene = Scene::from_json("empty", "\u{feff}/* nothing */ {\r\n\"lights\": [], // none\r\n}").unwrap();
    let environment = scene.environment(0.0);
    assert_eq!(
        (environment.background, environment.ambient),
        (DVec3::new(0.1, 0.15, 0.25), DVec3::splat(0.2))
    );
    assert_eq!(scene.effects, "shadows".parse::<Effects>().unwrap());
    assert!(environment.lights.is_empty());
}

#[test]
fn transform_order_is_scale_rotate_xyz_translate() {
    let world = parse_objects(&format!(
        r#"{{{SPHERE}, "scale": [1, 2, 3], "rotate": [90, 90, 180], "position": [10, 0, 0]}}"#
    ))
    .world(0.0);
    // (1, 2, 3), then (1, -3, 2), then (2, -3, -1), then (-2, 3, -1).
    assert_eq!(world.parts()[0].transform.transform_point3(DVec3::ONE), DVec3::new(8.0, 3.0, -1.0));
}

#[test]
fn children_inherit_the_material() {
    let children = format!(r#"[{{{SPHERE}, "material": "blue"}}, {{{SPHERE}}}]"#);
    let world = parse_objects(&format!(
        r#"{{"shape": {{"difference": {{"objects": {children}}}}}, "material": "red"}}"#
    ))
    .world(0.0);
    assert_eq!(get_colors(&world, 0), [BLUE, RED]);
}

#[test]
fn hard_union_merges_only_overlapping_solids() {
    let spheres = [0, 9, 1].map(|x| format!(r#"{{{SPHERE}, "position": [{x}, 0, 0]}},"#)).concat();
    let cell = r#"{"shape": {"voxels": {"layers": [["b"]], "palette": {"b": "blue"}}}}"#;
    let world = parse_objects(&format!(
        r#"{{"shape": {{"union": {{"objects": [{spheres} {cell}]}}}}, "material": "red"}}"#
    ))
    .world(0.0);
    assert_eq!([0, 1, 2].map(|part| get_colors(&world, part)), [[RED], [RED], [BLUE]]);
    assert_bounds(world.parts()[0].bounds(), [-1.0; 3], [2.0, 1.0, 1.0]);
    assert_eq!(*get_solid(&world, 1), Solid::from_primitive(Primitive::Sphere { radius: 1.0 }));
}

#[test]
fn voxel_characters_fill_cells_by_layer_row_and_column() {
    let scene = parse_objects(
        r#"{"shape": {"voxels": {"layers": [[], ["", "..é", "r"]], "palette": {"é": "blue", "r": "red"}}}}"#,
    );
    let world = scene.world(0.0);
    let Geometry::Voxels(voxels) = &world.parts()[0].geometry else { panic!("not voxels") };
    let filled: Vec<_> =
        voxels.filled_cells().map(|(cell, slot)| (cell, get_colors(&world, 0)[slot as usize])).collect();
    assert_eq!(filled, [(IVec3::new(2, 1, 1), BLUE), (IVec3::new(0, 1, 2), RED)]);
    let json = r#"{"voxels":2,"bounds":{"min":[0.0,1.0,1.0],"max":[3.0,2.0,3.0]}}"#;
    assert_eq!(serde_json::to_string(&scene.inspect()).unwrap(), json);
}

#[test]
fn rounding_does_not_offset_faces() {
    let compute_bounds =
        |shape: &str| parse_objects(&format!(r#"{{"shape": {{{shape}}}}}"#)).world(0.0).bounds();
    assert_bounds(
        compute_bounds(r#""box": {"size": [2, 4, 6], "rounding": 0.5}"#),
        [-1.0, -2.0, -3.0],
        [1.0, 2.0, 3.0],
    );
    assert_bounds(
        compute_bounds(r#""cylinder": {"radius": 1, "height": 4, "rounding": 1}"#),
        [-1.0, -2.0, -1.0],
        [1.0, 2.0, 1.0],
    );
    // The slant height is 5. Unit spheres have their centres 5/3 below the apex and 2 inside the rim.
    assert_bounds(
        compute_bounds(r#""cone": {"radius": 3, "height": 4, "rounding": 1}"#),
        [-2.0; 3],
        [2.0, 4.0 / 3.0, 2.0],
    );
}

#[test]
fn instances_share_geometry_but_not_materials() {
    let instances = ["red", "blue"].map(|material| {
        format!(r#"{{"shape": {{"instance": {{"of": "ball"}}}}, "material": "{material}"}},"#)
    });
    let world = parse_scene(&format!(r#""definitions": {{"ball": {{{SPHERE}}}}},"#), &instances.concat())
        .unwrap()
        .world(0.0);
    assert!(Arc::ptr_eq(&get_solid(&world, 0), &get_solid(&world, 1)));
    assert_eq!([get_colors(&world, 0), get_colors(&world, 1)], [[RED], [BLUE]]);
}

#[test]
fn repetitions_nest_and_follow_their_parent() {
    let row = format!(r#"{{{SPHERE}, "repeat": {{"step": [3, 0, 0], "count": [4, 1, 1]}}}}"#);
    let repeat = r#""repeat": {"step": [0, 0, 10], "count": [1, 1, 5]}"#;
    let scene = parse_objects(&format!(
        r#"{{"shape": {{"group": {{"objects": [{row}]}}}}, "rotate": [0, 0, 90], {repeat}}}"#
    ));
    assert_eq!(scene.inspect().primitives, Some(20));
    assert_bounds(scene.world(0.0).bounds(), [-1.0; 3], [1.0, 10.0, 41.0]);
}

#[test]
fn a_repetition_can_be_subtracted() {
    let holes = format!(r#"{{{SPHERE}, "repeat": {{"step": [3, 0, 0], "count": [4, 1, 1]}}}}"#);
    let scene = parse_objects(&format!(
        r#"{{"shape": {{"difference": {{"objects": [{{"shape": {{"plane": {{}}}}}}, {holes}]}}}}}}"#
    ));
    assert_eq!((scene.world(0.0).parts().len(), scene.inspect().primitives), (1, Some(5)));
}

#[test]
fn infinite_repetition_covers_the_fog_distance_along_the_camera_path() {
    let extra_keys = r#""fog": {"distance": 20}, "camera": {"perspective": {
        "position": {"linear": [[0, [0, 5, 0]], [1, [100, 5, 0]]]}, "look_at": [0, 0, -9]}},"#;
    let spheres =
        format!(r#"{{{SPHERE}, "repeat": {{"step": [10, 10, -10], "count": ["endless", 2, "endless"]}}}}"#);
    let world = parse_scene(extra_keys, &spheres).unwrap().world(0.0);
    assert_eq!(world.parts()[0].lattice.unwrap().counts, UVec3::new(15, 2, 5));
    assert_bounds(world.bounds(), [-21.0, -1.0, -21.0], [121.0, 11.0, 21.0]);
}

#[test]
fn projected_texture_uses_the_space_of_the_assigning_object() {
    let text = format!(
        r#"{{"materials": {{"tiles": {{"texture": {{"checker": {{"colors": [[0, 0, 0], [1, 1, 1]], "size": 4}}}}}}}},
        "objects": [{{"material": "tiles", "position": [100, 0, 0], "scale": 2, "shape": {{"union": {{"objects": [
            {{{SPHERE}, "position": [8, 0, 0]}},
            {{{SPHERE}, "position": [0, 8, 0], "material": "tiles"}},
            {{"shape": {{"mesh": {{"vertices": [[0, 0, 0]], "triangles": [[0, 0, 0]], "uvs": [[0, 0]]}}}}}},
        ]}}}}}}]}}"#
    );
    let world = Scene::from_json("test", &text).unwrap().world(0.0);
    let centers = world.parts().iter().map(|part| {
        match world.materials()[part.materials[0] as usize].texture.as_ref().unwrap().mapping {
            Mapping::Projected(projection) => Some(projection.transform_point3(part.transform.translation)),
            Mapping::Uv => None,
        }
    });
    assert_eq!(Vec::from_iter(centers), [Some(DVec3::X * 2.0), Some(DVec3::ZERO), None]);
}

#[test]
fn terrain_matches_its_size_and_depends_on_its_seed() {
    let create_terrain = |seed| {
        let heights = format!(r#"{{"noise": {{"seed": {seed}, "samples": 33}}}}"#);
        parse_objects(&format!(
            r#"{{"shape": {{"heightfield": {{"size": [8, 2, 4], "heights": {heights}}}}}}}"#
        ))
    };
    assert_bounds(create_terrain(1).world(0.0).bounds(), [-4.0, 0.0, -2.0], [4.0, 2.0, 2.0]);
    assert_eq!(create_terrain(1).fingerprint(), create_terrain(1).fingerprint());
    assert_ne!(create_terrain(1).fingerprint(), create_terrain(2).fingerprint());
}

#[test]
fn keyframes_animate_the_geometry() {
    let scene = parse_objects(
        r#"{"shape": {"mandelbulb": {"power": {"linear": [[0, 2], [4, 10]]}}},
        "position": {"linear": [[0, [0, 0, 0]], [2, [6, 0, 0]]]}}"#,
    );
    assert!(scene.has_animated_geometry());
    assert_eq!(scene.frame_times(), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5]);
    let world = scene.world(1.0);
    assert_eq!(
        *get_solid(&world, 0),
        Solid::from_primitive(Primitive::Mandelbulb { power: 4.0, iterations: 8 })
    );
    assert_eq!(world.parts()[0].transform.translation, DVec3::X * 3.0);
}

#[test]
fn static_world_is_flattened_once() {
    let scene = parse_objects(&format!("{{{SPHERE}}}"));
    assert_ne!(scene.environment(0.0).camera, scene.environment(1.0).camera);
    assert!(!scene.has_animated_geometry() && Arc::ptr_eq(&scene.world(0.0), &scene.world(1.0)));
}
