//! Seeded Monte Carlo simulations of the false-positive rate and the power.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const MARGIN: f64 = 0.01;

/// A gate on synthetic frame times. Noise is log-normal, and is given as a standard deviation for each side.
#[derive(Clone, Copy, Debug)]
struct Simulation {
    case_count: usize,
    view_count: usize,
    /// Frames in a launch; a multiple of `view_count`.
    frame_count: usize,
    max_launch_count: usize,
    launch_noise: f64,
    frame_noise: f64,
    /// The probability that a frame is preempted, which triples its time.
    preemption_probability: f64,
    /// The true relative change in frame time.
    slowdown: f64,
    /// Applies a further change to the frames of a launch.
    perturb: fn(&mut Launch, &mut Pcg64),
}

const DEFAULT: Simulation = Simulation {
    case_count: 1,
    view_count: 2,
    frame_count: 8,
    max_launch_count: 72,
    launch_noise: 0.014,
    frame_noise: 0.014,
    preemption_probability: 0.05,
    slowdown: 0.0,
    perturb: |_, _| {},
};

/// Returns two independent standard normal samples (Box–Muller).
fn sample_normal_pair(random: &mut Pcg64) -> [f64; 2] {
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    let (sin, cos) = (std::f64::consts::TAU * random.random::<f64>()).sin_cos();
    [radius * sin, radius * cos]
}

impl Simulation {
    fn sample_launch(&self, random: &mut Pcg64) -> Launch {
        let mut launch_ns = sample_normal_pair(random).map(|normal| 1e6 * (self.launch_noise * normal).exp());
        launch_ns[1] *= 1.0 + self.slowdown;
        let sample_frame = |_| {
            let normals = sample_normal_pair(random);
            [0, 1].map(|side| {
                let preemption = if random.random_bool(self.preemption_probability) { 3.0 } else { 1.0 };
                (launch_ns[side] * (self.frame_noise * normals[side]).exp() * preemption) as u64
            })
        };
        let mut frames = (0..self.frame_count).map(sample_frame).collect();
        (self.perturb)(&mut frames, random);
        frames
    }

    fn run_case(&self, random: &mut Pcg64) -> Verdict {
        let mut test = SequentialTest::new(MARGIN, self.case_count, self.view_count);
        loop {
            test.add_launch(self.sample_launch(random));
            if let Some(change) = test.apply_stopping_rule(test.launches.len() >= self.max_launch_count) {
                return change.to_verdict(MARGIN);
            }
        }
    }

    /// Returns the fraction of `gate_count` gates in which at least one case gets `verdict`.
    fn measure_rate(&self, verdict: Verdict, gate_count: usize) -> f64 {
        let mut random = Pcg64::seed_from_u64(1);
        let has_verdict = |_: &usize| (0..self.case_count).any(|_| self.run_case(&mut random) == verdict);
        let rate = (0..gate_count).filter(has_verdict).count() as f64 / gate_count as f64;
        println!("{verdict} rate {rate} in {self:?}");
        rate
    }
}

#[test]
fn the_false_positive_rate_of_20_cases_on_the_margin_is_at_most_1_percent_at_every_noise_ratio() {
    let on_margin = Simulation { case_count: 20, max_launch_count: 9, slowdown: MARGIN, ..DEFAULT };
    // The ratio is frame noise over launch noise. With eight views, a launch has one frame per view.
    for (noise_ratio, view_count, preemption_probability) in
        [(0.1, 1, 0.0), (0.1, 8, 0.05), (1.0, 2, 0.05), (10.0, 8, 0.0)]
    {
        let frame_noise = noise_ratio * on_margin.launch_noise;
        let simulation = Simulation { frame_noise, view_count, preemption_probability, ..on_margin };
        assert!(simulation.measure_rate(Verdict::Slower, 1500) <= 0.01, "noise ratio {noise_ratio}");
    }
}

#[test]
fn early_stopping_keeps_the_false_positive_rate_at_most_1_percent() {
    assert!(Simulation { slowdown: MARGIN, ..DEFAULT }.measure_rate(Verdict::Slower, 3000) <= 0.01);
}

#[test]
fn the_power_is_at_least_95_percent_at_every_noise_ratio() {
    for noise_ratio in [0.1, 1.0, 2.0] {
        for (slowdown, max_launch_count) in [(0.03, 72), (0.10, 14)] {
            let frame_noise = noise_ratio * DEFAULT.launch_noise;
            let simulation = Simulation { slowdown, max_launch_count, frame_noise, ..DEFAULT };
            assert!(simulation.measure_rate(Verdict::Slower, 400) >= 0.95, "{simulation:?}");
        }
    }
}

#[test]
fn an_identical_build_is_unchanged() {
    // With probability `DISAGREEMENT_ALPHA`, an analysis uses the total time, whose interval is wide.
    let simulation = Simulation { max_launch_count: 260, ..DEFAULT };
    assert!(simulation.measure_rate(Verdict::Unchanged, 400) >= 1.0 - DISAGREEMENT_ALPHA);
    // Only preemption widens that interval, so without it nearly every gate is conclusive.
    let without_preemption = Simulation { preemption_probability: 0.0, ..simulation };
    assert!(without_preemption.measure_rate(Verdict::Unchanged, 400) >= 0.99);
    assert_eq!(DEFAULT.measure_rate(Verdict::Slower, 400), 0.0);
}

#[test]
fn a_slowdown_of_one_view_in_eight_is_detected_despite_preemption() {
    let simulation =
        Simulation { view_count: 8, perturb: |frames, _| frames[3][1] += frames[3][1] / 4, ..DEFAULT };
    assert!(simulation.measure_rate(Verdict::Slower, 400) >= 0.95);
}

#[test]
fn a_spike_in_one_random_frame_of_each_launch_is_detected() {
    let simulation =
        Simulation { perturb: |frames, random| frames[random.random_range(0..8)][1] *= 4, ..DEFAULT };
    assert!(simulation.measure_rate(Verdict::Slower, 400) >= 0.975);
}
