//! Findings computed from synthetic studies with known ground truth.

use renderbench_report::StudySection;
use renderbench_results::{Case, Score, Status, write_json};
use renderbench_study::claims::{Check, Claim};
use renderbench_study::sweep::{Axis, Sweep};
use renderbench_study::{Question, STUDY_FILE, Study, Trial};

/// Returns a trial with zero error and five rounds whose frame times are within ±`relative_noise` of `frame_ms`.
fn create_noisy_trial(renderer: &str, setting: &str, frame_ms: f64, relative_noise: f64) -> Trial {
    let mut case = Case { renderer: renderer.into(), score: Some(Score::default()), ..Case::default() };
    for offset in [-1.0, -0.5, 0.0, 0.5, 1.0] {
        case.timings.add_round(&[(frame_ms * 1e6 * (1.0 + offset * relative_noise)) as u64]);
    }
    Trial { renderer: renderer.into(), setting: setting.into(), case: Some(case), ..Trial::default() }
}

fn create_trial(renderer: &str, setting: &str, frame_ms: f64) -> Trial {
    create_noisy_trial(renderer, setting, frame_ms, 0.01)
}

fn modify_case(mut trial: Trial, modify: impl FnOnce(&mut Case)) -> Trial {
    modify(trial.case.as_mut().unwrap());
    trial
}

fn set_error(trial: Trial, flip: f64) -> Trial {
    modify_case(trial, |case| case.score = Some(Score { flip, ..Score::default() }))
}

fn set_parameter(name: &str, trial: Trial) -> Trial {
    Trial { parameter: Some(name.into()), ..trial }
}

/// Returns trials at 1k, 10k, 100k and 1M triangles. `compute_frame_ms` takes the triangle count.
fn create_curve(renderer: &str, relative_noise: f64, compute_frame_ms: impl Fn(f64) -> f64) -> Vec<Trial> {
    let create_point = |value: f64| Trial {
        value,
        element_counts: [("triangles".into(), 1000 * value as u64), ("primitives".into(), 1 << 30)].into(),
        ..create_noisy_trial(
            renderer,
            &format!("complexity {value}"),
            compute_frame_ms(1000.0 * value),
            relative_noise,
        )
    };
    [1.0, 10.0, 100.0, 1000.0].map(create_point).into()
}

/// `raster` takes 1 ms per 40k triangles, and `raytrace` a constant 1 ms.
fn create_crossing_curves() -> Vec<Trial> {
    [create_curve("raster", 0.01, |triangles| triangles / 4e4), create_curve("raytrace", 0.01, |_| 1.0)]
        .concat()
}

fn create_quality_trials() -> Vec<Trial> {
    vec![
        set_error(create_trial("raytrace", "defaults", 8.0), 0.0),
        set_error(create_trial("dda", "defaults", 2.0), 0.1),
        set_error(create_trial("raymarch", "defaults", 10.0), 0.002),
        set_parameter("resolution", set_error(create_trial("dda", "resolution=64", 1.0), 0.2)),
        set_parameter("threshold", set_error(create_trial("raymarch", "threshold=4", 3.0), 0.15)),
        set_parameter("threshold", set_error(create_trial("raymarch", "threshold=1", 5.0), 0.01)),
        set_parameter("rays", set_error(create_trial("raytrace", "rays=1", 7.99), 0.0)),
    ]
}

fn create_study(question: Question, trials: Vec<Trial>) -> Study {
    let (started, machine, build, warnings) = Default::default();
    Study { started, machine, build, warnings, question, trials }
}

fn analyze_sweep(axis: Axis, max_error: Option<f64>, trials: Vec<Trial>) -> Vec<StudySection> {
    create_study(Question::Sweep(Sweep { axis, scene: "knot".into(), max_error }), trials)
        .create_page()
        .sections
}

/// Returns the main section of a complexity sweep with the default error limit.
fn analyze_complexity(trials: Vec<Trial>) -> StudySection {
    analyze_sweep(Axis::Complexity, None, trials).remove(0)
}

#[track_caller]
fn assert_contains(section: &StudySection, expected: &str) {
    let text = format!("{} {}", section.answer, section.remarks.join(" "));
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}

fn get_column(section: &StudySection, index: usize) -> Vec<&str> {
    section.table.as_ref().unwrap().rows.iter().map(|row| row[index].text.as_str()).collect()
}

#[test]
fn recovers_the_crossover_and_the_exponents() {
    let section = &analyze_complexity(create_crossing_curves());
    assert_contains(section, "From 1k triangles to 10k triangles, raster is fastest.");
    assert_contains(
        section,
        "raytrace is faster than raster above about 40k triangles (between 10k and 100k).",
    );
    assert_contains(section, "raster's frame time scales with triangles to the power 1.00 (");
    assert_contains(section, "with twice the triangles it is 2.00× as slow.");
    assert_contains(section, "with twice the triangles it is not significantly faster or slower.");
}

#[test]
fn intersection_within_the_noise_is_not_a_crossover() {
    let raster = create_curve("raster", 0.3, |triangles| (triangles / 4e4).powf(0.05));
    let section = &analyze_complexity([raster, create_curve("dda", 0.3, |_| 1.0)].concat());
    assert_contains(section, "dda and raster are fastest, with no significant difference.");
    assert_contains(section, "No crossover is significant.");
}

#[test]
fn insignificant_difference_widens_the_crossover_bracket() {
    let raster = create_curve("raster", 0.01, |triangles| triangles / 1e4);
    let section = &analyze_complexity([raster, create_curve("raytrace", 0.01, |_| 1.001)].concat());
    assert_contains(section, "10k triangles (between 1k and 100k)");
}

#[test]
fn reports_a_deviation_from_the_power_law() {
    let section = &analyze_complexity(create_curve("raster", 0.01, |triangles| (triangles / 1e5).max(1.0)));
    assert_contains(section, "Between the last two settings the exponent is 1.00.");
}

#[test]
fn dropped_trial_is_reported_and_qualifies_the_ranking() {
    let mut trials = create_crossing_curves();
    trials[3].case = None;
    trials.extend(create_curve("dda", 0.01, |_| 100.0));
    let section = &analyze_complexity(trials);
    assert_contains(section, "At complexity 1000, raster did not fit in the time budget.");
    assert_contains(section, "raytrace is fastest of those measured.");
    assert!(section.chart.as_ref().unwrap().drawing.to_svg().contains("Some points of raster did not fit"));
}

#[test]
fn only_measured_renderer_is_not_marked_fastest() {
    let mut trials = create_crossing_curves();
    trials[3].case = None;
    let section = &analyze_complexity(trials);
    assert_contains(section, "At 1M triangles, only raytrace was measured.");
    let rows = &section.table.as_ref().unwrap().rows;
    let list_best_flags = |index: usize| rows[index].iter().map(|cell| cell.is_best).collect::<Vec<_>>();
    assert_eq!(list_best_flags(2), [false, false, true]);
    assert_eq!(list_best_flags(3), [false; 3]);
}

#[test]
fn trial_over_the_error_limit_is_excluded_from_rankings_and_crossovers() {
    let mut trials = create_crossing_curves();
    for trial in &mut trials[..2] {
        *trial = set_error(trial.clone(), 0.2);
    }
    let section = &analyze_complexity(trials.clone());
    assert_contains(section, "From 1k triangles to 10k triangles, only raytrace is within the error limit.");
    assert_contains(section, "raster is not ranked: for complexity 10, 4,000 FPS, but error 0.2000 exceeds");
    assert_contains(section, "No crossover is significant.");
    assert_contains(
        &analyze_sweep(Axis::Complexity, Some(0.2), trials)[0],
        "10k triangles, raster is fastest.",
    );
}

#[test]
fn unscored_trial_is_ranked_only_in_an_unverified_sweep() {
    let remove_scores = |trial_count| {
        let mut trials = create_crossing_curves();
        for case in trials.iter_mut().take(trial_count).flat_map(|trial| &mut trial.case) {
            case.score = None;
        }
        let sweep = Sweep { axis: Axis::Complexity, scene: "knot".into(), max_error: None };
        create_study(Question::Sweep(sweep), trials).create_page()
    };
    let [verified, unverified] = [1, 8].map(remove_scores);
    assert_contains(&verified.sections[0], "At 1k triangles, only raytrace is within the error limit.");
    assert_contains(&unverified.sections[0], "From 1k triangles to 10k triangles, raster is fastest.");
    assert!(verified.warnings.is_empty() && unverified.warnings[0].contains("ranked by speed alone"));
}

#[test]
fn renderer_unaffected_by_the_parameter_has_one_setting_and_no_trend() {
    let create_point = |value: f64, renderer, frame_ms| Trial {
        value,
        ..create_trial(renderer, &format!("rays={value}"), frame_ms)
    };
    let dda = [set_error(create_point(1.0, "dda", 1.0), 0.2), set_error(create_point(2.0, "dda", 2.0), 0.1)];
    let raster = [create_point(1.0, "raster", 5.0), create_point(2.0, "raster", 4.0)];
    let sections = analyze_sweep("dda.rays".parse().unwrap(), None, [dda, raster].concat());
    let trends = sections[0].remarks.iter().filter_map(|remark| remark.split_once("'s frame time"));
    assert_eq!(trends.map(|(renderer, _)| renderer).collect::<Vec<_>>(), ["dda"]);
    assert_eq!(get_column(&sections[1], 1), ["rays=1", "rays=2", "defaults"]);
    assert_eq!(get_column(&sections[1], 2)[2], "200");
}

#[test]
fn reports_an_effect_that_reverses_the_ranking() {
    let trials = vec![
        create_trial("raster", "no effects", 1.0),
        create_trial("dda", "no effects", 2.0),
        create_trial("raster", "shadows", 4.0),
        create_trial("dda", "shadows", 2.0),
    ];
    let section = &analyze_sweep(Axis::Effects, None, trials)[0];
    assert_contains(section, "With shadows, dda becomes faster than raster.");
    assert_contains(section, "Relative to no effects, raster is 4.00× as slow with shadows.");
}

#[test]
fn break_even_is_preparation_time_over_time_saved_per_frame() {
    let mut trials = create_crossing_curves();
    // At 1M triangles raytrace saves 24 ms per frame.
    trials[7].case.as_mut().unwrap().prepare_ns = 2_390_000_000;
    assert_contains(&analyze_sweep(Axis::Complexity, None, trials)[1], "Break-even is at 100 frames.");
}

#[test]
fn pareto_front_contains_the_nondominated_settings() {
    let section = &analyze_sweep(Axis::Quality, None, create_quality_trials())[1];
    assert_eq!(get_column(section, 0), ["dda", "dda", "raymarch", "raytrace"]);
    assert_eq!(get_column(section, 1), ["resolution=64", "defaults", "threshold=1", "defaults"]);
    assert_contains(section, "does not depend on raytrace.rays.");
}

#[test]
fn selects_the_fastest_setting_within_the_error_limit() {
    let section = &analyze_sweep(Axis::Quality, Some(0.01), create_quality_trials())[0];
    assert_eq!(get_column(section, 0), ["raymarch", "raytrace"]);
    assert_eq!(get_column(section, 1), ["threshold=1", "defaults"]);
    assert_contains(section, "raymarch is fastest at 200 FPS, 1.60× raytrace (95% interval 1.58 to 1.62).");
    assert_contains(
        section,
        "dda exceeds the error limit at every measured setting: its minimum error is 0.1000",
    );
    assert_contains(section, "0.1000, at defaults (500 FPS).");
}

#[test]
fn speedup_is_frame_time_disabled_over_enabled() {
    let trials = vec![
        create_trial("dda", "defaults", 2.0),
        set_parameter("beams", create_trial("dda", "beams=0", 6.0)),
        set_parameter("bricks", create_trial("dda", "bricks=0", 2.0)),
        create_trial("dda", "all off", 20.0),
    ];
    let section = &analyze_sweep(Axis::Accelerations, None, trials)[0];
    assert_contains(section, "disabled, dda is 10.0× as fast.");
    assert_contains(section, "dda.beams: 3.00× (");
    assert_contains(section, "speedup, which is not significant.");
}

fn get_verdict(claim: Claim, trials: Vec<Trial>) -> String {
    get_column(&create_study(Question::Claims(vec![claim]), trials).create_page().sections[0], 1).concat()
}

/// Returns the verdict on a claim of 2× to 4× a 1 ms baseline, with one check per group of numerators.
fn evaluate_claim(numerator_groups: Vec<Vec<Trial>>) -> String {
    let mut trials = vec![create_trial("raster", "", 1.0)];
    let mut checks = Vec::new();
    for group in numerator_groups {
        let numerators = (trials.len()..).take(group.len()).collect();
        checks.push(Check { name: "check".into(), numerators, denominator: 0 });
        trials.extend(group);
    }
    let claim = Claim {
        min_ratio: Some(2.0),
        max_ratio: Some(4.0),
        max_error: Some(0.05),
        checks,
        ..Claim::default()
    };
    get_verdict(claim, trials)
}

#[test]
fn verdict_depends_on_the_confidence_intervals() {
    let evaluate_ratios = |ratios: &[f64]| {
        evaluate_claim(ratios.iter().map(|&ratio| vec![create_trial("dda", "", ratio)]).collect())
    };
    assert_eq!(evaluate_ratios(&[2.5, 3.5]), "holds");
    assert_eq!(evaluate_ratios(&[1.0, 5.0]), "does not hold");
    assert_eq!(evaluate_ratios(&[3.0, 1.0]), "holds in part");
    assert_eq!(evaluate_ratios(&[2.01]), "undecided");
    assert_eq!(evaluate_ratios(&[3.0, 3.99]), "holds where decided");
    assert_eq!(evaluate_ratios(&[]), "not tested");
}

#[test]
fn check_ignores_unsupported_and_inaccurate_candidates_but_not_dropped_ones() {
    let evaluate_with = |candidate| evaluate_claim(vec![vec![create_trial("dda", "", 3.0), candidate]]);
    let fast = create_trial("raytrace", "", 1.0);
    assert_eq!(evaluate_with(fast.clone()), "does not hold");
    assert_eq!(evaluate_with(set_error(fast.clone(), 0.2)), "holds");
    assert_eq!(evaluate_with(modify_case(fast.clone(), |case| case.status = Status::Unsupported)), "holds");
    assert_eq!(evaluate_with(Trial { case: None, ..fast }), "not tested");
}

#[test]
fn check_is_never_decided_in_favour_of_a_trial_over_the_error_limit() {
    let evaluate_ratio = |[numerator_error, denominator_error]: [f64; 2], ratio| {
        let trials = vec![
            set_error(create_trial("fixed-step", "", ratio), numerator_error),
            set_error(create_trial("dda", "", 1.0), denominator_error),
        ];
        let checks = vec![Check { name: "maze".into(), numerators: vec![0], denominator: 1 }];
        get_verdict(Claim { min_ratio: Some(1.0), checks, ..Claim::default() }, trials)
    };
    let error_pairs = [[0.0, 0.0], [0.2, 0.0], [0.0, 0.2], [0.2, 0.2]];
    assert_eq!(
        error_pairs.map(|errors| evaluate_ratio(errors, 3.0)),
        ["holds", "holds", "undecided", "undecided"]
    );
    assert_eq!(
        error_pairs.map(|errors| evaluate_ratio(errors, 0.3)),
        ["does not hold", "undecided", "does not hold", "undecided"]
    );
}

#[test]
fn findings_are_recomputed_from_stored_frame_times() {
    let temporary = tempfile::tempdir().unwrap();
    let directory = temporary.path();
    let question = Question::Sweep(Sweep { axis: Axis::Complexity, scene: "<img>".into(), max_error: None });
    let stale_page = create_study(question.clone(), Vec::new()).create_page();
    let study = create_study(question, create_crossing_curves());
    write_json(&directory.join(STUDY_FILE), &study.attach_findings(&stale_page)).unwrap();
    let page = Study::read(directory).unwrap().unwrap().create_page();
    assert_contains(&page.sections[0], "above about 40k triangles");
    page.write(directory).unwrap();
    for file in ["index.html", "charts/sweep.svg"] {
        let text = std::fs::read_to_string(directory.join(file)).unwrap();
        assert!(text.contains("above about 40k triangles") && !text.contains("<img"), "{file}");
    }
}

#[test]
fn degenerate_trials_yield_valid_sections_on_every_axis() {
    let create_point =
        |value: f64, flip| Trial { value, ..set_error(create_trial("dda", &value.to_string(), 1e-6), flip) };
    let trial_lists = [
        vec![],
        vec![Trial::default()],
        vec![create_point(5.0, 0.0)],
        vec![create_point(-1.0, -1.0), create_point(0.0, 1e300)],
        vec![create_point(1e-300, 0.5), create_point(1e300, 0.5)],
        create_quality_trials(),
    ];
    for axis in ["complexity", "simd", "quality", "accelerations", "dda.rays"] {
        for trials in &trial_lists {
            let sections = analyze_sweep(axis.parse().unwrap(), Some(0.1), trials.clone());
            let context = format!("{axis} on {trials:?}");
            assert!(!sections.is_empty(), "{context}");
            assert!(sections.iter().all(|section| !section.answer.is_empty()), "{context}");
            let charts: Vec<_> = sections.iter().flat_map(|section| &section.chart).collect();
            assert_eq!(!charts.is_empty(), trials.iter().any(|trial| trial.case.is_some()), "{context}");
            assert!(charts.iter().all(|chart| !chart.drawing.to_svg().contains("NaN")), "{context}");
        }
    }
}
