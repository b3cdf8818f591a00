//! Vertex normals shade the same whether they agree with the winding order or oppose it.

use renderbench_metrics::PixelTolerance;
use serde_json::{Value, json};

use crate::{
    assert_no_failures, compare_images_with_limit, compare_with_reference, create_options, expand_variants,
    parse_scene, render,
};

/// Returns four instances of a pyramid: as defined, mirrored, seen from behind, and scaled unevenly. `signs`
/// multiplies the normal of each vertex.
fn build_document(signs: [f64; 4]) -> Value {
    let normals = [[-0.5, -0.3, 1.0], [0.5, -0.3, 1.0], [0.0, 0.6, 1.0], [0.0, 0.0, 1.0]];
    let normals: Vec<_> = normals.iter().zip(signs).map(|(normal, sign)| normal.map(|x| x * sign)).collect();
    let vertices = json!([[-1, -1, 0], [1, -1, 0], [0, 1, 0], [0, 0, 0.4]]);
    let mesh =
        json!({"vertices": vertices, "triangles": [[0, 1, 3], [1, 2, 3], [2, 0, 3]], "normals": normals});
    let instance = json!({"instance": {"of": "pyramid"}});
    json!({
        "camera": {"perspective": {"position": [0, 0.3, 6], "look_at": [0, 0, 0]}},
        "lights": [{"sun": {"toward": [0.2, 0.3, 1]}}],
        "effects": [],
        "definitions": {"pyramid": {"shape": {"mesh": mesh}}},
        "objects": [
            {"shape": instance, "position": [-3, 0, 0]},
            {"shape": instance, "position": [-1, 0, 0], "scale": [-1, 1, 1]},
            {"shape": instance, "position": [1, 0, 0], "rotate": [0, 170, 0]},
            {"shape": instance, "position": [3, 0, 0], "scale": [0.9, 2, -3]},
        ],
    })
}

#[test]
fn triangle_renderers_match_the_reference() {
    let options = create_options(160, 90);
    assert_no_failures([("opposed", [-1.0; 4]), ("mixed", [1.0, -1.0, 1.0, -1.0])].into_iter().flat_map(
        |(name, signs)| {
            let scene = parse_scene(&build_document(signs));
            compare_with_reference(
                &format!("{name} normals"),
                &scene,
                &options,
                &["raster", "raytrace"],
                PixelTolerance::PerPixel,
            )
        },
    ));
}

#[test]
fn negating_the_normals_changes_no_image() {
    let mut options = create_options(160, 90);
    options.parameters.insert("resolution".into(), 32.0);
    let renderers = expand_variants(&["reference", "raster", "raytrace", "raymarch", "fixed-step", "dda"]);
    assert_no_failures(renderers.into_iter().filter_map(|renderer| {
        let [expected, actual] = [1.0, -1.0]
            .map(|sign| render(renderer, &parse_scene(&build_document([sign; 4])), &options).image);
        compare_images_with_limit(
            &format!("negated normals {renderer}"),
            &actual,
            &expected,
            PixelTolerance::PerPixel,
            0.0,
        )
    }));
}
