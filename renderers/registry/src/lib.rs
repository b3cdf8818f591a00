//! The list of this build's techniques, and lookup of techniques and parameters by name.

use renderbench_model::Device;
use renderbench_render::Parameter;
use renderbench_session::Technique;

/// The techniques that run by default, on each device that they support.
pub static RANKED: &[&Technique] = &[
    &renderbench_raster::RASTER,
    &renderbench_raster::RASTER_PIPELINE,
    &renderbench_raytrace::RAYTRACE,
    &renderbench_fixed_step::FIXED_STEP,
    &renderbench_dda::DDA,
    &renderbench_dda::DDA_COLUMNS,
    &renderbench_isometric::ISOMETRIC,
    &renderbench_raymarch::RAYMARCH,
];

/// The techniques that run only when named. They exist for teaching or verification, not for speed.
pub static ON_REQUEST: &[&Technique] =
    &[&renderbench_raytrace::RAYTRACE_FORWARD, &renderbench_reference::REFERENCE];

/// Returns the techniques that run on `device` by default.
pub fn list_ranked(device: Device) -> Vec<&'static Technique> {
    RANKED.iter().copied().filter(|technique| technique.supports_device(device)).collect()
}

/// Iterates over the techniques that support `device`.
pub fn list_supported(device: Device) -> impl Iterator<Item = &'static Technique> + Clone {
    list_all().filter(move |technique| technique.supports_device(device))
}

/// Iterates over all techniques, with the GPU-only ones last.
pub fn list_all() -> impl Iterator<Item = &'static Technique> + Clone {
    let techniques = RANKED.iter().chain(ON_REQUEST).copied();
    let has_cpu = |technique: &&Technique| technique.supports_device(Device::Cpu);
    techniques.clone().filter(has_cpu).chain(techniques.filter(move |technique| !has_cpu(technique)))
}

/// Returns the technique called `name`.
pub fn find(name: &str) -> Result<&'static Technique, String> {
    let technique = list_all().find(|technique| technique.name == name);
    technique
        .ok_or_else(|| describe_unknown_name("renderer", name, list_all().map(|technique| technique.name)))
}

/// Returns the parameter of `technique` called `name`.
pub fn find_parameter(technique: &Technique, name: &str) -> Result<&'static Parameter, String> {
    let names = technique.knobs.iter().map(|parameter| parameter.name);
    let parameter = technique.knobs.iter().find(|parameter| parameter.name == name);
    parameter.ok_or_else(|| describe_unknown_name(&format!("{} parameter", technique.name), name, names))
}

/// Checks that `technique` has the parameter `name`, and that it accepts `value`.
pub fn validate_parameter(technique: &Technique, name: &str, value: f64) -> Result<(), String> {
    let parameter = find_parameter(technique, name)?;
    if parameter.accepts(value) {
        return Ok(());
    }
    let [min, max] = parameter.range;
    let kind = if parameter.is_integer() { "an integer" } else { "a number" };
    Err(format!("{}.{name} must be {kind} from {min} to {max}, not {value}", technique.name))
}

fn describe_unknown_name<'a>(kind: &str, name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let candidates: Vec<_> = candidates.collect();
    let similarities = candidates.iter().map(|candidate| (strsim::jaro(name, candidate), candidate));
    let hint = match similarities.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((0.7.., nearest)) => format!("did you mean `{nearest}`?"),
        Some(_) => format!("there are {}", candidates.join(", ")),
        None => "there are none".to_owned(),
    };
    format!("unknown {kind} `{name}`; {hint}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_and_defaults_are_valid() {
        for technique in list_all() {
            assert!(
                std::ptr::eq(find(technique.name).unwrap(), technique),
                "{} is not unique",
                technique.name
            );
            for parameter in technique.knobs {
                assert_eq!(validate_parameter(technique, parameter.name, parameter.default), Ok(()));
                assert!(validate_parameter(technique, parameter.name, f64::NAN).is_err());
            }
        }
    }

    #[test]
    fn gpu_parameters_are_a_subset_of_the_techniques() {
        for technique in list_supported(Device::Gpu) {
            for parameter in technique.get_parameters(Device::Gpu) {
                find_parameter(technique, parameter.name).unwrap();
            }
        }
    }
}
