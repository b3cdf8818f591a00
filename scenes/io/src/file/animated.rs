//! Keyframe animation.

use std::fmt;
use std::marker::PhantomData;

use glam::DVec3;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::number::NonNegative;

/// A constant or a keyframe track. Interpolation is monotonic per component, so a sign or range that holds at every
/// keyframe holds at all times.
#[derive(Clone, Debug)]
pub enum Animated<T> {
    Constant(T),
    Keyframed(Keyframes<T>),
}

/// Keyframes: [seconds, value] pairs in increasing order of time.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, schemars(rename = "KeyframesOf{T}"))]
pub enum Keyframes<T> {
    /// Linear interpolation.
    Linear(Vec<(NonNegative, T)>),
    /// Monotone cubic interpolation, which never overshoots a keyframe.
    Smooth(Vec<(NonNegative, T)>),
}

impl<T> Keyframes<T> {
    fn pairs(&self) -> &[(NonNegative, T)] {
        let (Self::Linear(pairs) | Self::Smooth(pairs)) = self;
        pairs
    }
}

impl<T: Copy + Into<DVec3>> Animated<T> {
    /// Iterates over the time and value of each keyframe. A constant has one, at time 0.
    pub fn keyframes(&self) -> impl Iterator<Item = (f64, DVec3)> + '_ {
        let (constant, pairs) = match self {
            Self::Constant(value) => (Some((NonNegative(0.0), *value)), &[][..]),
            Self::Keyframed(keyframes) => (None, keyframes.pairs()),
        };
        constant.into_iter().chain(pairs.iter().copied()).map(|(time, value)| (time.0, value.into()))
    }

    /// The time of the last keyframe.
    pub fn end_time(&self) -> f64 {
        self.keyframes().last().map_or(0.0, |(time, _)| time)
    }

    /// Evaluates a scalar track at `time`.
    pub fn evaluate_scalar(&self, time: f64) -> f64 {
        self.evaluate(time).x
    }

    /// Evaluates the track at `time`, clamped to the range of the keyframes.
    pub fn evaluate(&self, time: f64) -> DVec3 {
        let keyframes = match self {
            Self::Constant(value) => return (*value).into(),
            Self::Keyframed(keyframes) => keyframes,
        };
        let pairs = keyframes.pairs();
        let next = pairs.partition_point(|(keyframe_time, _)| keyframe_time.0 <= time);
        if next == 0 || next == pairs.len() {
            return pairs[next.saturating_sub(1)].1.into();
        }
        let ((NonNegative(start_time), from), (NonNegative(end_time), to)) = (pairs[next - 1], pairs[next]);
        let [from, to]: [DVec3; 2] = [from.into(), to.into()];
        let duration = end_time - start_time;
        let t = (time - start_time) / duration;
        let one_minus_t = (end_time - time) / duration;
        let linear = from + (to - from) * t;
        if let Keyframes::Linear(_) = keyframes {
            return linear;
        }
        // A cubic Hermite spline, as linear interpolation plus a correction for the end tangents.
        let [start_correction, end_correction] =
            [next - 1, next].map(|index| compute_tangent(pairs, index) * duration - (to - from));
        linear + (start_correction * one_minus_t - end_correction * t) * t * one_minus_t
    }
}

/// Returns the time of the last keyframe, or 0 if `track` is absent.
pub fn get_end_time<T: Copy + Into<DVec3>>(track: &Option<Animated<T>>) -> f64 {
    track.as_ref().map_or(0.0, Animated::end_time)
}

/// Returns the tangent at keyframe `index`: the harmonic mean of the adjacent secants (Fritsch and Butland, 1984),
/// which keeps the spline monotonic. End tangents are zero unless the track is a closed loop.
fn compute_tangent<T: Copy + Into<DVec3>>(pairs: &[(NonNegative, T)], index: usize) -> DVec3 {
    let get_value = |index: usize| -> DVec3 { pairs[index].1.into() };
    let compute_secant =
        |index: usize| (get_value(index + 1) - get_value(index)) / (pairs[index + 1].0.0 - pairs[index].0.0);
    let last = pairs.len() - 1;
    if index.is_multiple_of(last) && get_value(0) != get_value(last) {
        return DVec3::ZERO;
    }
    let before = compute_secant((index + last - 1) % last);
    let after = compute_secant(index % last);
    DVec3::select((before * after).cmpgt(DVec3::ZERO), 2.0 * before * after / (before + after), DVec3::ZERO)
}

// Not derived: an untagged enum would discard the message and path of any nested error.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Animated<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnimatedVisitor(PhantomData))
    }
}

struct AnimatedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for AnimatedVisitor<T> {
    type Value = Animated<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("numbers, or keyframes of them")
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Animated<T>, E> {
        T::deserialize(number.into_deserializer()).map(Animated::Constant)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Animated<T>, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Animated<T>, E> {
        self.visit_f64(number as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, sequence: A) -> Result<Animated<T>, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(sequence)).map(Animated::Constant)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Animated<T>, A::Error> {
        let keyframes = Keyframes::deserialize(MapAccessDeserializer::new(map))?;
        if keyframes.pairs().is_empty() || !keyframes.pairs().is_sorted_by(|a, b| b.0.0 - a.0.0 >= 1e-9) {
            return Err(Error::custom(
                "expected one or more [seconds, value] keyframes, each later than the last by at least 1e-9",
            ));
        }
        Ok(Animated::Keyframed(keyframes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::Real;

    fn parse_track(text: &str) -> Animated<Real> {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn linear_track_interpolates_and_clamps() {
        let value = parse_track(r#"{"linear": [[1, 10], [3, 20]]}"#);
        assert_eq!(
            [0.0, 1.0, 1.5, 3.0, 9.0].map(|time| value.evaluate_scalar(time)),
            [10.0, 10.0, 12.5, 20.0, 20.0]
        );
    }

    #[test]
    fn smooth_track_of_two_keyframes_is_smoothstep() {
        assert_eq!(parse_track(r#"{"smooth": [[0, 0], [4, 32]]}"#).evaluate_scalar(1.0), 5.0);
    }

    #[test]
    fn smooth_track_is_monotonic_between_keyframes() {
        let value = parse_track(r#"{"smooth": [[0, 0], [0.1, 9], [5, 10], [5.2, 10], [6, 0]]}"#);
        let samples: Vec<_> = (0..=600).map(|step| value.evaluate_scalar(f64::from(step) / 100.0)).collect();
        assert!(samples[..=500].is_sorted() && samples[500..].iter().rev().is_sorted());
        assert_eq!([samples[10], samples[510], samples[600]], [9.0, 10.0, 0.0]);
    }
}
