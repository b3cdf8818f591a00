//! Named WGSL modules with imports, linked by WESL.
//!
//! A module imports another's items with `import package::NAME::{...};`, and may use `@if(FEATURE)` for conditional
//! compilation. Each module with entry points is linked into its own shader, which holds only what they use.

use std::borrow::Cow;
use std::collections::BTreeMap;

use wesl::CompileOptions;
use wesl::resolver::VirtualResolver;
use wesl::syntax::{ModulePath, PathOrigin};

/// The source code of a program. Equal sets link to equal shaders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleSet {
    sources: BTreeMap<&'static str, Cow<'static, str>>,
    features: BTreeMap<&'static str, bool>,
}

impl ModuleSet {
    /// Appends `source` to the module `name`, creating it if necessary.
    pub(crate) fn append(&mut self, name: &'static str, source: impl Into<Cow<'static, str>>) {
        *self.sources.entry(name).or_default() += source.into();
    }

    pub(crate) fn set_feature(&mut self, name: &'static str, is_enabled: bool) {
        self.features.insert(name, is_enabled);
    }

    /// Returns plain WGSL with the entry points of the module `main`.
    pub fn link(&self, main: &str) -> Result<String, String> {
        let to_path = |name: &str| ModulePath::new(PathOrigin::Absolute, vec![name.to_owned()]);
        let mut resolver = VirtualResolver::new();
        for (name, source) in &self.sources {
            resolver.add_module(to_path(name), Cow::Borrowed(source));
        }
        // naga validates the output.
        let mut options = CompileOptions { validate: false, ..CompileOptions::default() };
        for (name, &is_enabled) in &self.features {
            options.features.set(name, is_enabled);
        }
        let linked = wesl::compile(&to_path(main), &options, &resolver).map_err(|error| error.to_string())?;
        Ok(linked.syntax.to_string())
    }
}
