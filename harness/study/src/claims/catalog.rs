//! The built-in claims, and the trials that test them.

use renderbench_analysis::format::format_count_with_noun;
use renderbench_io::LoadOptions;
use renderbench_measure::{RunConfig, describe_machine, find_hardware_adapter};
use renderbench_model::Size;
use renderbench_registry as registry;
use renderbench_results::Device;
use renderbench_session::Options;

use super::claim::{Check, Claim};
use crate::plan::{PlannedTrial, StudyPlan, list_accelerations};
use crate::question::Question;
use crate::trial::Trial;

/// A feature's cost is negligible if it multiplies the frame time by at most this factor.
const MAX_NEGLIGIBLE_RATIO: f64 = 1.25;

type PlanFn = fn(&mut ClaimPlanner) -> Claim;

/// The name, statement and planning function of each claim.
const CLAIMS: [(&str, &str, PlanFn); 10] = [
    ("raster", "Rasterisation is fastest", plan_raster),
    (
        "ray-order",
        "Ray tracing is faster than ray marching, which is faster than fixed stepping",
        plan_ray_order,
    ),
    ("steps", "Ray marching takes far fewer steps than fixed stepping", plan_steps),
    ("grid", "DDA grid traversal is faster than fixed stepping", plan_grid),
    ("soft-light", "Soft shadows and ambient occlusion add little cost to ray marching", plan_soft_light),
    ("repetition", "Domain repetition adds no cost", plan_repetition),
    ("polygons", "Triangle count dominates the cost of rasterisation", plan_polygons),
    ("backward", "Backward ray tracing is orders of magnitude faster than forward", plan_backward),
    ("cores", "Two cores give a speedup of about 1.5×", plan_cores),
    ("gpu", "A GPU is an order of magnitude faster than the CPU", plan_gpu),
];

/// Lists the names of the claims, as the command line takes them.
pub fn list_claim_names() -> [&'static str; 10] {
    CLAIMS.map(|(name, ..)| name)
}

/// Plans the claims in `names`, or all claims if it is empty. No image is larger than `max_size`.
pub fn plan_claims(names: &[String], max_size: Size, max_error: f64) -> StudyPlan {
    let mut planner = ClaimPlanner { max_size, trials: Vec::new() };
    let is_selected = |name: &str| names.is_empty() || names.iter().any(|selected| selected == name);
    let claims =
        CLAIMS.into_iter().filter(|(name, ..)| is_selected(name)).map(|(name, statement, plan)| Claim {
            name: name.into(),
            statement: statement.into(),
            max_error: Some(max_error),
            ..plan(&mut planner)
        });
    StudyPlan { question: Question::Claims(claims.collect()), trials: planner.trials }
}

/// Collects the trials of all claims, without duplicates.
struct ClaimPlanner {
    max_size: Size,
    trials: Vec<PlannedTrial>,
}

impl ClaimPlanner {
    /// Returns a trial of a built-in scene, without a renderer. Each side of `max_size` is divided by `size_divisor`.
    fn create_trial(&self, scene: &str, effects: &str, size_divisor: u32) -> PlannedTrial {
        let width = self.max_size.width.div_ceil(size_divisor);
        let height = self.max_size.height.div_ceil(size_divisor);
        let options = Options {
            size: Size { width, height },
            effects: Some(effects.parse().expect("built-in claims use valid effect names")),
            ..Options::default()
        };
        PlannedTrial {
            trial: Trial {
                setting: format!("{scene}, {width}×{height}, effects {effects}"),
                ..Trial::default()
            },
            source: scene.into(),
            load_options: LoadOptions::default(),
            config: RunConfig { options, ..RunConfig::default() },
            prerequisite: None,
        }
    }

    fn add_check(
        &mut self,
        name: impl Into<String>,
        numerators: impl IntoIterator<Item = PlannedTrial>,
        denominator: PlannedTrial,
    ) -> Check {
        let numerators = numerators.into_iter().map(|planned| self.intern_trial(planned)).collect();
        Check { name: name.into(), numerators, denominator: self.intern_trial(denominator) }
    }

    /// Returns the index of the trial with the same renderer and label, adding `planned` if there is none.
    fn intern_trial(&mut self, planned: PlannedTrial) -> usize {
        self.trials.iter().position(|existing| existing.trial == planned.trial).unwrap_or_else(|| {
            self.trials.push(planned);
            self.trials.len() - 1
        })
    }
}

/// Trials are deduplicated by label, so every change to a trial must extend its label.
impl PlannedTrial {
    fn with_label_suffix(mut self, suffix: &str) -> Self {
        self.trial.setting += &format!(", {suffix}");
        self
    }

    fn with_complexity(mut self, complexity: f64) -> Self {
        self.load_options.complexity = complexity;
        if complexity == 1.0 { self } else { self.with_label_suffix(&format!("complexity {complexity}")) }
    }

    fn with_threads(mut self, thread_count: usize) -> Self {
        self.config.options.threads = thread_count;
        self.with_label_suffix(&format_count_with_noun(thread_count, "thread"))
    }
}

fn require_min_ratio(min_ratio: f64, description: &str, checks: impl Into<Vec<Check>>) -> Claim {
    let ratio_description = description.into();
    Claim { min_ratio: Some(min_ratio), ratio_description, checks: checks.into(), ..Claim::default() }
}

fn require_negligible_cost(description: &str, checks: impl Into<Vec<Check>>) -> Claim {
    let ratio_description = description.into();
    Claim {
        max_ratio: Some(MAX_NEGLIGIBLE_RATIO),
        ratio_description,
        checks: checks.into(),
        ..Claim::default()
    }
}

fn plan_raster(planner: &mut ClaimPlanner) -> Claim {
    let scenes =
        [("blocks", "none"), ("maze", "none"), ("knot", "none"), ("shapes", "none"), ("shapes", "shadows")];
    let checks = scenes.map(|(scene, effects)| {
        let base = planner.create_trial(scene, effects, 1);
        let others = registry::list_ranked(Device::Cpu)
            .into_iter()
            .filter(|technique| technique.name != "raster")
            .map(|technique| base.with_renderer(technique.name));
        let name = if effects == "none" { scene.into() } else { format!("{scene} with {effects}") };
        planner.add_check(name, others, base.with_renderer("raster"))
    });
    require_min_ratio(1.0, "the ratio of the fastest other renderer's frame time to raster's", checks)
}

fn plan_ray_order(planner: &mut ClaimPlanner) -> Claim {
    let mut checks = Vec::new();
    for (scene, effects) in [("shapes", "shadows"), ("maze", "none"), ("knot", "none")] {
        let base = planner.create_trial(scene, effects, 1);
        for [slower, faster] in [["raymarch", "raytrace"], ["fixed-step", "raymarch"]] {
            let name = format!("{scene}: {slower} over {faster}");
            checks.push(planner.add_check(name, [base.with_renderer(slower)], base.with_renderer(faster)));
        }
    }
    require_min_ratio(1.0, "the frame time ratio of the supposedly slower renderer to the faster", checks)
}

fn plan_steps(planner: &mut ClaimPlanner) -> Claim {
    let mut checks = Vec::new();
    for scene in ["shapes", "maze"] {
        let renderers = ["fixed-step", "raymarch"];
        let [fixed_step, raymarch] = renderers.map(|renderer| {
            let accelerations = registry::find(renderer).map(list_accelerations).unwrap_or_default();
            let planned = planner.create_trial(scene, "none", 8).with_renderer(renderer);
            planned.with_parameters_disabled(&accelerations).with_label_suffix("accelerations off")
        });
        checks.push(planner.add_check(format!("{scene}, accelerations off"), [fixed_step], raymarch));
        let [fixed_step, raymarch] =
            renderers.map(|renderer| planner.create_trial(scene, "none", 1).with_renderer(renderer));
        checks.push(planner.add_check(scene, [fixed_step], raymarch));
    }
    let claim = require_min_ratio(5.0, "the ratio of fixed-step's step count to raymarch's", checks);
    Claim { counter: Some("steps".into()), ..claim }
}

fn plan_grid(planner: &mut ClaimPlanner) -> Claim {
    let checks = ["blocks", "maze"].map(|scene| {
        let base = planner.create_trial(scene, "none", 1);
        planner.add_check(scene, [base.with_renderer("fixed-step")], base.with_renderer("dda"))
    });
    require_min_ratio(1.0, "the ratio of fixed-step's frame time to dda's", checks)
}

fn plan_soft_light(planner: &mut ClaimPlanner) -> Claim {
    let checks = [("soft-shadows", "shadows"), ("occlusion", "none")].map(|(effect, baseline)| {
        let [enabled, disabled] = [effect, baseline]
            .map(|effects| planner.create_trial("shapes", effects, 2).with_renderer("raymarch"));
        planner.add_check(format!("{effect} over {baseline}"), [enabled], disabled)
    });
    require_negligible_cost(
        "the ratio of raymarch's frame time on shapes with the effect to that without it",
        checks,
    )
}

fn plan_repetition(planner: &mut ClaimPlanner) -> Claim {
    let checks = ["menger", "city"].map(|scene| {
        let base = planner.create_trial(scene, "none", 2).with_renderer("raymarch");
        planner.add_check(scene, [base.clone().with_complexity(4.0)], base.with_complexity(0.25))
    });
    require_negligible_cost("the slowdown of raymarch with 16× the visible instances", checks)
}

fn plan_polygons(planner: &mut ClaimPlanner) -> Claim {
    let checks = [0.25, 1.0].map(|complexity| {
        let create_trial =
            |size_divisor| planner.create_trial("knot", "none", size_divisor).with_renderer("raster");
        let more_triangles = create_trial(2).with_complexity(4.0 * complexity);
        let more_pixels = create_trial(1).with_complexity(complexity);
        planner.add_check(format!("knot, from complexity {complexity}"), [more_triangles], more_pixels)
    });
    require_min_ratio(
        1.0,
        "the ratio of raster's frame time with 4× the triangles to that with 4× the pixels",
        checks,
    )
}

fn plan_backward(planner: &mut ClaimPlanner) -> Claim {
    let base = planner.create_trial("shapes", "shadows", 4);
    // No ray count reproduces the backward-traced image exactly, so test one with high noise and one with low noise.
    let checks = [16.0, 256.0].map(|ray_count| {
        let name = format!("{ray_count} light rays a pixel");
        let forward = base.with_renderer("raytrace-forward").with_parameter("light-rays", ray_count);
        planner.add_check(&name, [forward.with_label_suffix(&name)], base.with_renderer("raytrace"))
    });
    require_min_ratio(100.0, "the ratio of raytrace-forward's frame time on shapes to raytrace's", checks)
}

fn plan_cores(planner: &mut ClaimPlanner) -> Claim {
    let claim =
        Claim { max_ratio: Some(1.7), ..require_min_ratio(1.3, "the speedup of two threads over one", []) };
    if describe_machine().cores < 2 {
        return Claim { skip_reason: Some("this machine has one core".into()), ..claim };
    }
    let checks = ["raster", "raytrace", "raymarch"].map(|renderer| {
        let base = planner.create_trial("shapes", "shadows", 1).with_renderer(renderer);
        planner.add_check(
            format!("{renderer} on shapes"),
            [base.clone().with_threads(1)],
            base.with_threads(2),
        )
    });
    Claim { checks: checks.into(), ..claim }
}

fn plan_gpu(planner: &mut ClaimPlanner) -> Claim {
    let adapter = find_hardware_adapter();
    let description =
        format!("the speedup of {} over all CPU cores", adapter.as_deref().unwrap_or("the GPU"));
    let claim = require_min_ratio(10.0, &description, []);
    if adapter.is_none() {
        return Claim { skip_reason: Some("this machine has no hardware adapter".into()), ..claim };
    }
    let checks = ["raster", "raytrace", "fixed-step", "dda", "raymarch"].map(|renderer| {
        let cpu_trial = planner.create_trial("shapes", "shadows", 1).with_renderer(renderer);
        let mut gpu_trial = cpu_trial.clone().with_label_suffix("GPU");
        gpu_trial.config.device = Device::Gpu;
        planner.add_check(format!("{renderer} on shapes"), [cpu_trial], gpu_trial)
    });
    Claim { checks: checks.into(), ..claim }
}
