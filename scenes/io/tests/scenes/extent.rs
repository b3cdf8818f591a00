//! The limits on the extent of a scene's geometry.

use renderbench_io::LoadOptions;

use crate::{create_directory, load_file, parse_scene};

#[test]
fn a_model_outside_the_extent_limits_is_rejected() {
    for (extent, is_valid) in [(1e18, false), (1e15, true), (1e-15, true), (1e-20, false)] {
        let model = format!("v 0 0 0\nv {extent:e} 0 0\nv 0 {extent:e} 0\nf 1 2 3\n");
        let result =
            load_file(&create_directory(&[("model.obj", &model)]), "model.obj", &LoadOptions::default());
        assert_eq!(result.is_ok(), is_valid, "{extent:e}");
        if let Err(error) = result {
            let expected = format!("{extent:e} units across; the limits are 1e-15 and 1e15");
            assert!(error.to_string().contains(&expected), "{error}");
        }
    }
}

#[test]
fn the_limits_apply_to_transformed_geometry() {
    let load_sphere = |radius: f64, scale: f64, x: f64| {
        let shape = format!(r#"{{"sphere": {{"radius": {radius}}}}}"#);
        parse_scene("", &format!(r#"{{"shape": {shape}, "scale": {scale}, "position": [{x}, 0, 0]}}"#))
    };
    assert!(load_sphere(1e12, 1.0, 1e12).is_ok() && load_sphere(1e-12, 1.0, 0.0).is_ok());
    assert!(load_sphere(1.0, 1.0, 1e12).is_ok() && load_sphere(5e-4, 1.0, 1e6).is_ok());
    assert!(load_sphere(1e12, 1e6, 0.0).unwrap_err().to_string().contains("2e18 units across"));
    assert!(load_sphere(1e-3, 1.0, 1e12).unwrap_err().to_string().contains("1e12 units from the origin"));
}
