//! Expands a sweep request into trials.

use renderbench_io::{LoadOptions, Scene};
use renderbench_measure::{RunConfig, describe_machine, is_builtin};
use renderbench_model::{Effect, Effects, Size};
use renderbench_registry as registry;
use renderbench_render::Parameter;
use renderbench_results::Device;
use renderbench_session::Technique;
use renderbench_simd::Simd;

use super::axis::{Axis, Sweep};
use super::grouping::collect_unique;
use super::setting::Setting;
use crate::budget::Prerequisite;
use crate::plan::{PlannedTrial, StudyPlan, list_accelerations};
use crate::question::Question;
use crate::trial::{DEFAULT_SETTING, Trial};

const MAX_SETTINGS: usize = 32;
/// The default scales of a resolution sweep, in quarters of each side of `--size`.
const DEFAULT_SCALE_QUARTERS: [u32; 5] = [1, 2, 4, 6, 8];
const DEFAULT_COMPLEXITIES: [f64; 5] = [0.02, 0.08, 0.3, 1.0, 5.0];

/// The parameters that trade image quality for speed: renderer, name, and multipliers of the default from coarse to
/// fine. A default of 0 means an automatic length; the multipliers then apply to the scene's AABB diagonal.
const QUALITY_PARAMETERS: [(&str, &str, &[f64]); 14] = [
    ("raster", "shadow-density", &[0.125, 0.5, 2.0]),
    ("raster", "segments", &[0.0625, 0.125, 0.25]),
    ("raster", "resolution", &[0.25, 0.5, 2.0]),
    ("raster", "taps", &[0.25, 4.0]),
    ("raytrace", "rays", &[0.0625, 0.25, 4.0]),
    ("raytrace", "resolution", &[0.25, 0.5, 2.0]),
    ("raytrace-forward", "light-rays", &[0.0625, 0.25]),
    ("fixed-step", "step", &[0.03, 0.008, 0.002, 0.0005]),
    ("fixed-step", "resolution", &[0.25, 0.5, 2.0]),
    ("dda", "resolution", &[0.25, 0.5, 2.0]),
    ("dda", "rays", &[0.0625, 0.25, 4.0]),
    ("isometric", "resolution", &[0.25, 0.5, 2.0]),
    ("raymarch", "threshold", &[16.0, 4.0, 0.25]),
    ("raymarch", "resolution", &[0.25, 0.5, 2.0]),
];
/// The expected cost ratio of consecutive values of a quality parameter.
const QUALITY_COST_FACTOR: f64 = 2.0;

/// The arguments of a sweep.
pub struct SweepRequest<'a> {
    /// The independent variable.
    pub axis: Axis,
    /// The values of `axis`; empty for its defaults.
    pub settings: Vec<Setting>,
    /// The techniques to measure; empty for the defaults of `axis`.
    pub techniques: Vec<&'static Technique>,
    /// See [`Sweep::max_error`].
    pub max_error: Option<f64>,
    /// The name of a built-in scene, or a path.
    pub source: &'a str,
    /// The options for loading `source`.
    pub load: LoadOptions,
    /// The scene at `source`, loaded with `load`.
    pub scene: &'a Scene,
    /// The configuration that is constant over the sweep.
    pub config: RunConfig,
}

impl SweepRequest<'_> {
    /// Validates the request and plans its trials.
    pub fn plan(&self) -> Result<StudyPlan, String> {
        self.validate()?;
        let (axis, trials) = match &self.axis {
            Axis::Quality => (Axis::Quality, self.plan_quality()),
            Axis::Accelerations => {
                (Axis::Accelerations, self.plan_ablations(&self.select_techniques(), |_| true))
            }
            Axis::Parameter(renderer, name) => match find_parameter(renderer, name)? {
                (technique, parameter) if self.is_single_ablation(technique, parameter) => (
                    Axis::Accelerations,
                    self.plan_ablations(&[technique], |acceleration| acceleration == name),
                ),
                _ => (self.axis.clone(), self.plan_curves()?),
            },
            axis => (axis.clone(), self.plan_curves()?),
        };
        if trials.is_empty() {
            return Err("none of these renderers has an acceleration to disable".into());
        }
        let sweep = Sweep { axis, scene: self.scene.name.clone(), max_error: self.max_error };
        Ok(StudyPlan { question: Question::Sweep(sweep), trials })
    }

    fn validate(&self) -> Result<(), String> {
        let axis = &self.axis;
        Err(match axis {
            _ if self.settings.len() > MAX_SETTINGS => {
                format!("--values has {} values; the limit is {MAX_SETTINGS}", self.settings.len())
            }
            Axis::Complexity if !is_builtin(self.source) => {
                format!("cannot sweep the complexity of `{}`: only a built-in scene has one", self.source)
            }
            Axis::Threads | Axis::Simd if self.config.device == Device::Gpu => {
                format!("a sweep of {axis} requires --device cpu")
            }
            Axis::Parameter(renderer, _) if renderer == "reference" => {
                format!("cannot sweep {axis}: all images are scored against the reference")
            }
            Axis::Parameter(renderer, name) => {
                let (technique, _) = find_parameter(renderer, name)?;
                if self.applies_on_device(technique, name) {
                    return Ok(());
                }
                format!("{axis} applies only on the CPU")
            }
            _ => return Ok(()),
        })
    }

    fn applies_on_device(&self, technique: &Technique, name: &str) -> bool {
        technique.get_parameters(self.config.device).iter().any(|parameter| parameter.name == name)
    }

    /// Whether `parameter` is an on/off acceleration, and the request has no values, error limit or other renderer.
    fn is_single_ablation(&self, technique: &Technique, parameter: &Parameter) -> bool {
        parameter.is_integer()
            && self.techniques.iter().all(|other| other.name == technique.name)
            && self.settings.is_empty()
            && self.max_error.is_none()
            && list_accelerations(technique).contains(&parameter.name)
    }

    /// Returns the techniques to measure, in registry order.
    fn select_techniques(&self) -> Vec<&'static Technique> {
        let implied = match &self.axis {
            Axis::Parameter(renderer, _) => Some(renderer.as_str()),
            Axis::Quality if self.techniques.is_empty() => Some("raytrace-forward"),
            _ => None,
        };
        let device = self.config.device;
        let uses_defaults = self.techniques.is_empty() && !matches!(self.axis, Axis::Parameter(..));
        let selected = if uses_defaults { registry::list_ranked(device) } else { self.techniques.clone() };
        let is_selected =
            |name| Some(name) == implied || selected.iter().any(|technique| technique.name == name);
        // An explicitly named technique that does not support the device is kept, to be reported as unsupported.
        registry::list_all()
            .filter(|technique| {
                is_selected(technique.name) && (!uses_defaults || technique.supports_device(device))
            })
            .collect()
    }

    fn create_default_trial(&self, technique: &Technique) -> PlannedTrial {
        PlannedTrial {
            trial: Trial {
                renderer: technique.name.into(),
                setting: DEFAULT_SETTING.into(),
                ..Trial::default()
            },
            source: self.source.into(),
            load_options: self.load.clone(),
            config: self.config.clone(),
            prerequisite: None,
        }
    }

    /// Plans every technique at every setting.
    fn plan_curves(&self) -> Result<Vec<PlannedTrial>, String> {
        let techniques = self.select_techniques();
        let mut trials: Vec<PlannedTrial> = Vec::new();
        for setting in self.resolve_settings()? {
            for technique in &techniques {
                // The same technique at the previous setting.
                let prerequisite = trials.len().checked_sub(techniques.len()).and_then(|index| {
                    let scale = setting.value() / trials[index].trial.value;
                    let cost_factor = match setting {
                        Setting::Resolution(_) => scale,
                        // Culling makes every technique's cost sublinear in the element count.
                        Setting::Complexity(_) => scale.sqrt(),
                        _ => return None,
                    };
                    Some(Prerequisite { index, cost_factor })
                });
                let planned = setting.configure_trial(&self.axis, self.create_default_trial(technique));
                trials.push(PlannedTrial { prerequisite, ..planned });
            }
        }
        Ok(trials)
    }

    /// Returns the requested or default settings: validated, without duplicates, and ascending if numeric.
    fn resolve_settings(&self) -> Result<Vec<Setting>, String> {
        let requested =
            if self.settings.is_empty() { self.list_default_settings()? } else { self.settings.clone() };
        let mut settings = collect_unique(requested);
        settings.sort_by(|a, b| a.value().total_cmp(&b.value()));
        if let Axis::Parameter(renderer, name) = &self.axis {
            let technique = registry::find(renderer)?;
            for setting in &settings {
                registry::validate_parameter(technique, name, setting.value())?;
            }
        }
        if settings.len() < 2 {
            return Err(format!(
                "a sweep of {} requires two values or more in --values, but has {} distinct",
                self.axis,
                settings.len()
            ));
        }
        Ok(settings)
    }

    fn list_default_settings(&self) -> Result<Vec<Setting>, String> {
        Ok(match &self.axis {
            Axis::Resolution => {
                let Size { width, height } = self.config.options.size;
                let scale_size = |quarters: u32| Size {
                    width: (width * quarters).div_ceil(4),
                    height: (height * quarters).div_ceil(4),
                };
                DEFAULT_SCALE_QUARTERS.map(scale_size).map(Setting::Resolution).into()
            }
            Axis::Complexity => DEFAULT_COMPLEXITIES.map(Setting::Complexity).into(),
            Axis::Threads => {
                let max_threads = describe_machine().cores.max(2);
                let powers_of_two = (0..=max_threads.ilog2()).map(|exponent| 1 << exponent);
                powers_of_two.chain([max_threads]).map(Setting::Threads).collect()
            }
            Axis::Simd => Simd::available().into_iter().map(Setting::Simd).collect(),
            Axis::Effects => {
                let single_effects = Effect::ALL.map(|effect| Effects::from_iter([effect]));
                [Effects::NONE].into_iter().chain(single_effects).map(Setting::Effects).collect()
            }
            Axis::Parameter(renderer, name) => {
                let (_, parameter) = find_parameter(renderer, name)?;
                let quality_parameter =
                    QUALITY_PARAMETERS.into_iter().find(|&(owner, key, _)| owner == renderer && key == name);
                let values = match quality_parameter {
                    None if parameter.is_acceleration() => vec![0.0, parameter.default, 1.0],
                    None => self.scale_default(parameter, &[0.25, 0.5, 1.0, 2.0, 4.0]),
                    Some((.., multipliers)) if parameter.default == 0.0 => {
                        self.scale_default(parameter, multipliers)
                    }
                    Some((.., multipliers)) => self.scale_default(parameter, &[multipliers, &[1.0]].concat()),
                };
                values.into_iter().map(Setting::Parameter).collect()
            }
            Axis::Quality | Axis::Accelerations => Vec::new(),
        })
    }

    /// Returns multiples of the default of `parameter`, rounded to 3 significant digits and clamped to its range.
    fn scale_default(&self, parameter: &Parameter, multipliers: &[f64]) -> Vec<f64> {
        let diagonal =
            Some(self.scene.world(0.0).bounds().size().length()).filter(|length| length.is_normal());
        let base = if parameter.default > 0.0 { parameter.default } else { diagonal.unwrap_or(1.0) };
        let [min, max] = parameter.range;
        let compute_value = |multiplier: &f64| {
            let value: f64 = format!("{:.2e}", base * multiplier).parse().unwrap_or(base);
            if parameter.is_integer() { value.round() } else { value }.clamp(min, max)
        };
        multipliers.iter().map(compute_value).collect()
    }

    /// Plans each technique's defaults, followed by each quality parameter from coarse to fine.
    fn plan_quality(&self) -> Vec<PlannedTrial> {
        let techniques = self.select_techniques();
        let mut trials: Vec<_> =
            techniques.iter().map(|technique| self.create_default_trial(technique)).collect();
        for (renderer, name, multipliers) in QUALITY_PARAMETERS {
            let Some(index) = techniques.iter().position(|technique| technique.name == renderer) else {
                continue;
            };
            let (technique, parameter) =
                find_parameter(renderer, name).expect("quality parameters are registered");
            if !self.applies_on_device(technique, name) {
                continue;
            }
            // The first value is coarser than the defaults, so its cost is not extrapolated from them.
            let mut prerequisite = Prerequisite { index, cost_factor: 0.0 };
            for value in self.scale_default(parameter, multipliers) {
                let mut planned = self.create_default_trial(technique).with_parameter(name, value);
                planned.trial.parameter = Some(name.into());
                planned.trial.value = value;
                planned.prerequisite = Some(prerequisite);
                prerequisite = Prerequisite { index: trials.len(), cost_factor: QUALITY_COST_FACTOR };
                trials.push(planned.with_label(format!("{name}={value}")));
            }
        }
        trials
    }

    /// Plans each technique with its defaults, with each selected acceleration disabled, and with all of them disabled.
    fn plan_ablations(
        &self,
        techniques: &[&Technique],
        is_selected: impl Fn(&str) -> bool,
    ) -> Vec<PlannedTrial> {
        let mut trials = Vec::new();
        for technique in techniques {
            let mut names = list_accelerations(technique);
            names.retain(|name| is_selected(name) && self.applies_on_device(technique, name));
            if names.is_empty() {
                continue;
            }
            let default = self.create_default_trial(technique);
            trials.push(default.clone());
            for &name in &names {
                let mut planned = default.clone().with_parameter(name, 0.0).with_label(format!("{name}=0"));
                planned.trial.parameter = Some(name.into());
                trials.push(planned);
            }
            if names.len() > 1 {
                trials.push(default.with_parameters_disabled(&names).with_label("all off"));
            }
        }
        trials
    }
}

fn find_parameter(renderer: &str, name: &str) -> Result<(&'static Technique, &'static Parameter), String> {
    let technique = registry::find(renderer)?;
    Ok((technique, registry::find_parameter(technique, name)?))
}

#[test]
fn quality_parameters_are_registered() {
    for (renderer, name, _) in QUALITY_PARAMETERS {
        assert_eq!(find_parameter(renderer, name).map(|(_, parameter)| parameter.name), Ok(name));
    }
}
