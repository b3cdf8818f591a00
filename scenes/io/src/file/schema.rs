//! The JSON Schema of scene files. Its derives are slow to compile, so only the test builds them; it stores the
//! result in `schema.json`.

/// The JSON Schema of scene files, which gives editors completion.
pub fn schema() -> &'static str {
    include_str!("schema.json")
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use crate::file::{Animated, Document, Keyframes};

    impl<T: JsonSchema> JsonSchema for Animated<T> {
        fn schema_name() -> Cow<'static, str> {
            format!("Animated{}", T::schema_name()).into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            json_schema!({"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Keyframes<T>>()]})
        }
    }

    #[test]
    fn stored_schema_matches_the_types() {
        let derived = schemars::schema_for!(Document).to_value();
        if serde_json::from_str(super::schema()).ok().as_ref() != Some(&derived) {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/file/schema.json");
            std::fs::write(path, format!("{derived:#}\n")).unwrap();
            panic!("{path} was out of date, and has been regenerated: commit it");
        }
    }
}
