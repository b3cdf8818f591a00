//! Optional rendering effects.

use std::fmt;
use std::str::FromStr;

/// A rendering effect in addition to unshadowed direct lighting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Hard shadows.
    Shadows,
    /// Shadows with penumbrae, from area lights.
    SoftShadows,
    /// Ambient occlusion (AO): ambient light is scaled by the unoccluded fraction of the hemisphere.
    Occlusion,
    /// Specular reflection and refraction.
    Reflections,
    /// A glow on primary rays that miss a surface narrowly.
    Glow,
}

impl Effect {
    /// Every effect.
    pub const ALL: [Self; 5] =
        [Self::Shadows, Self::SoftShadows, Self::Occlusion, Self::Reflections, Self::Glow];

    /// The name in scene files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shadows => "shadows",
            Self::SoftShadows => "soft-shadows",
            Self::Occlusion => "occlusion",
            Self::Reflections => "reflections",
            Self::Glow => "glow",
        }
    }
}

impl FromStr for Effect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|effect| effect.name() == name).ok_or_else(|| {
            format!("unknown effect `{name}`; there are {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// A set of effects. As text it is `none` or a comma-separated list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects(u8);

impl Effects {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// Whether `effect` is in the set.
    pub fn has(self, effect: Effect) -> bool {
        self.0 >> effect as u8 & 1 != 0
    }

    /// Whether hard or soft shadows are enabled.
    pub fn casts_shadows(self) -> bool {
        self.has(Effect::Shadows) || self.has(Effect::SoftShadows)
    }

    /// Iterates over the enabled effects, in the order of [`Effect::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |&effect| self.has(effect))
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        Self(effects.into_iter().fold(0, |bits, effect| bits | 1 << effect as u8))
    }
}

impl FromStr for Effects {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        match list.trim() {
            "none" => Ok(Self::NONE),
            list => list.split(',').map(|name| name.trim().parse::<Effect>()).collect(),
        }
    }
}

impl fmt::Display for Effects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Effect::name).collect();
        if names.is_empty() { formatter.write_str("none") } else { formatter.write_str(&names.join(",")) }
    }
}
