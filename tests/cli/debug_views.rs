//! `render --show`, the cost maps of `run`, `explain`, and `view` without a display.

use crate::Sandbox;

#[test]
fn each_debug_view_keeps_pixel_coordinates_and_appends_a_legend() {
    let sandbox = Sandbox::new();
    let render_view = |view_name: &str, options: &str| {
        sandbox.run_for_text(
            0,
            &format!("render sphere.json --size 33x19 --show {view_name} --out map.png {options}"),
        );
        let map = sandbox.read_image("map.png");
        assert!(map.height() > 19 && map.enumerate_pixels().any(|(_, y, pixel)| y >= 19 && pixel.0[0] < 99));
        [map[(16, 9)].0, map[(0, 0)].0]
    };
    assert_eq!(render_view("depth", "--renderer raytrace"), [[255; 3], [0; 3]]);
    let [[red, green, blue], _] = render_view("normal", "--renderer raster --samples 4");
    assert!(red.abs_diff(128) < 3 && green.abs_diff(128) < 3 && blue > 250);
    let [on_sphere, background] = render_view("work", "--renderer fixed-step --samples 4");
    assert!(on_sphere != background && background[0] == 0);
    assert_eq!(render_view("error", "--renderer reference")[0][0], 0);
    assert!(render_view("error", "--renderer dda --set dda.resolution=8")[0][0] > 0);
    sandbox.run_for_text(0, "render tetra.obj --renderer raymarch --set raymarch.resolution=16 --size 33x19 --show work --frames 2 --out map.gif");
}

#[test]
fn run_stores_the_same_cost_map_as_render() {
    let sandbox = Sandbox::new();
    let settings = "sphere.json --renderer raymarch --size 33x19";
    sandbox.run_for_text(0, &format!("render {settings} --show work --out map.png"));
    let results = sandbox.run_for_json(0, &format!("run {settings} --frames 1 --out run"));
    let images = &results["cases"][0]["pictures"];
    assert!(images["work_scale"].as_str().unwrap().ends_with("steps for each pixel"));
    let stored = sandbox.read_image(&format!("run/{}", images["work"].as_str().unwrap()));
    assert!(stored == image::imageops::crop_imm(&sandbox.read_image("map.png"), 0, 0, 33, 19).to_image());
}

#[cfg(unix)]
#[test]
fn an_invalid_cost_map_fails_an_external_renderer() {
    let sandbox = Sandbox::new();
    let worker = r#"
        while read -r request; do
          path=${request#*'"path":"'}
          case $request in
            *'"prepare"'*) echo '{"ready": {"maps_work": true, "approximations": ["black"]}}' ;;
            *'"draw"'*) echo '{"drawn": {}}' ;;
            *'"save"'*) head -c 3 /dev/zero > "${path%%\"*}"; echo '{"saved": {}}' ;;
            *) printf "$1" > "${path%%\"*}"; echo '{"mapped": {"unit": "tries"}}' ;;
          esac
        done"#;
    sandbox.write("worker", worker);
    let run_worker = |expected_code, bytes: &str| {
        let renderer_options = format!("--renderer external --with 'external=sh worker \"{bytes}\"'");
        sandbox.run_for_json(
            expected_code,
            &format!("run sphere.json --size 1x1 --frames 1 --out run {renderer_options}"),
        )["cases"][0]
            .take()
    };
    assert_eq!(run_worker(0, r"\0\0\200\100")["pictures"]["work_scale"], "0 to 4 tries");
    assert_eq!(run_worker(1, "abc")["reason"], "the cost map has 3 bytes; expected 4");
    assert_eq!(
        run_worker(1, r"\0\0\300\177")["reason"],
        "the cost map contains NaN; costs must be finite and at least 0"
    );
}

#[test]
fn explain_describes_each_traversal_and_rejects_invalid_requests() {
    let sandbox = Sandbox::new();
    let explain = "explain sphere.json --size 33x19 --set dda.resolution=32 --out diagram.png";
    let output_text = sandbox.run_for_text(0, &format!("{explain} --pixel 16,9"));
    assert!(
        output_text.starts_with("pixel 16,9: hit at t = 3\n") && output_text.lines().count() == 9,
        "{output_text}"
    );
    for event_name in ["SDF evaluations", "inside tests", "cell or brick visits", "AABB tests"] {
        assert!(output_text.contains(event_name), "{event_name}: {output_text}");
    }
    assert!(sandbox.read_image("diagram.png").height() > 2000);
    assert!(sandbox.run_for_text(0, &format!("{explain} --pixel 0,0 --renderer dda")).contains("no hit"));
    assert!(
        !sandbox.run_for_text(0, &format!("{explain} --slice y=0 --renderer raytrace")).contains("no hit")
    );
    for (expected_code, options, expected_message) in [
        (2, "--pixel 33,0", "outside the image"),
        (2, "--slice w=1", "expected x, y or z"),
        (3, "--renderer raster", "does not support traversal traces"),
    ] {
        assert!(
            sandbox.run_for_text(expected_code, &format!("{explain} {options}")).contains(expected_message),
            "{options}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn view_reports_a_missing_display() {
    let output = Sandbox::new().create_command("view sphere.json").env_remove("DISPLAY").output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("no display")
    );
}
