//! Buffers, buffer views and accessors.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use base64::Engine;
use gltf_json::accessor::ComponentType;
use gltf_json::accessor::sparse::Sparse;
use gltf_json::{Accessor, Index, buffer};

use super::document::{Document, get_element, unwrap_enum};
use crate::import::error::{Result, ensure};
use crate::import::files::{read_file, resolve_path};
use crate::import::limits::validate_number;
use crate::import::text::BASE64;

/// A document with its loaded buffers.
pub(super) struct Asset<'a> {
    pub document: &'a Document,
    /// The error of a buffer that failed to load is deferred until the buffer is used.
    buffers: Vec<Result<Cow<'a, [u8]>, String>>,
}

/// Random access to the elements of a bounds-checked accessor.
pub(super) struct AccessorReader<'a> {
    pub count: usize,
    /// Empty if the accessor has no buffer view, in which case its elements are zero.
    bytes: &'a [u8],
    stride: usize,
    component_type: ComponentType,
    is_normalized: bool,
    /// The substitutions of a sparse accessor, by element index.
    sparse_values: HashMap<usize, &'a [u8]>,
}

/// Loads a `data:` URI or a file relative to `model_path`. URLs and absolute paths are rejected.
pub(super) fn load_uri(uri: &str, model_path: &Path) -> Result<Vec<u8>> {
    if uri.starts_with("data:") {
        let (_, encoded) = uri.split_once(";base64,").ok_or("the data URI is not Base64")?;
        return Ok(BASE64.decode(encoded)?);
    }
    let reference = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let has_scheme = reference.split(['/', '\\']).next().is_some_and(|segment| segment.contains(':'));
    let is_absolute = has_scheme || reference.starts_with(['/', '\\']);
    ensure!(
        !is_absolute,
        "`{uri}` is not a relative path; absolute paths and network URLs are not supported"
    );
    let path = resolve_path(model_path, &reference);
    read_file(&path).map_err(|error| error.with_context(path.display()))
}

impl<'a> Asset<'a> {
    pub fn load(document: &'a Document, binary_chunk: Option<&'a [u8]>, model_path: &Path) -> Self {
        let load_buffer = |buffer: &buffer::Buffer| -> Result<_> {
            let bytes = match &buffer.uri {
                Some(uri) => Cow::Owned(load_uri(uri, model_path)?),
                None => Cow::Borrowed(binary_chunk.ok_or("there is neither a `uri` nor a BIN chunk")?),
            };
            let length = buffer.byte_length.0;
            ensure!(
                length <= bytes.len() as u64,
                "truncated: `byteLength` is {length}, but there are {} bytes",
                bytes.len()
            );
            Ok(bytes)
        };
        let buffers = document
            .buffers
            .iter()
            .map(|buffer| load_buffer(buffer).map_err(|error| error.cause().to_owned()));
        Self { document, buffers: buffers.collect() }
    }

    pub fn get_buffer_view(&self, index: Index<buffer::View>) -> Result<&[u8]> {
        let view = get_element(&self.document.buffer_views, index, "buffer view")?;
        get_element(&self.document.buffers, view.buffer, "buffer")?;
        let buffer = self.buffers[view.buffer.value()].as_ref();
        let buffer = buffer.map_err(|cause| format!("buffer {}: {cause}", view.buffer))?;
        let bytes = get_slice(buffer, view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0);
        Ok(bytes.ok_or_else(|| {
            format!("buffer view {index} is larger than its buffer of {} bytes", buffer.len())
        })?)
    }

    /// Returns a reader for an accessor whose elements have at least `min_components` components.
    pub fn get_accessor(&self, index: Index<Accessor>, min_components: usize) -> Result<AccessorReader<'_>> {
        let accessor = get_element(&self.document.accessors, index, "accessor")?;
        self.create_reader(accessor, min_components)
            .map_err(|error| error.with_context(format_args!("accessor {index}")))
    }

    fn create_reader(&self, accessor: &Accessor, min_components: usize) -> Result<AccessorReader<'_>> {
        let component_type = unwrap_enum(accessor.component_type, "componentType")?.0;
        let component_count = unwrap_enum(accessor.type_, "type")?.multiplicity();
        ensure!(
            (min_components..=4).contains(&component_count),
            "`type` has {component_count} components; expected {min_components} to 4"
        );
        let count = accessor.count.0;
        let element_size = component_type.size() * component_count;
        let describe_overrun = || format!("the `count` of {count} is larger than its data");
        let (bytes, stride) = match accessor.buffer_view {
            Some(view) if count > 0 => {
                let bytes = self.get_buffer_view(view)?;
                let view_stride = self.document.buffer_views[view.value()].byte_stride;
                let stride = view_stride.map_or(0, |stride| stride.0).max(element_size);
                let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
                let length = (count - 1).saturating_mul(stride as u64).saturating_add(element_size as u64);
                (get_slice(bytes, offset, length).ok_or_else(describe_overrun)?, stride)
            }
            _ => {
                let total_size: usize = self.buffers.iter().flatten().map(|buffer| buffer.len()).sum();
                ensure!(count <= total_size as u64, "{}", describe_overrun());
                (&[][..], 0)
            }
        };
        let count = count as usize;
        let sparse_values = match &accessor.sparse {
            Some(sparse) => self.read_sparse_values(sparse, count, element_size)?,
            None => HashMap::new(),
        };
        Ok(AccessorReader {
            count,
            bytes,
            stride,
            component_type,
            is_normalized: accessor.normalized,
            sparse_values,
        })
    }

    fn read_sparse_values(
        &self,
        sparse: &Sparse,
        count: usize,
        element_size: usize,
    ) -> Result<HashMap<usize, &[u8]>> {
        let index_type = unwrap_enum(sparse.indices.component_type, "componentType")?.0;
        let sparse_count = sparse.count.0;
        let get_elements = |view, offset: u64, size: usize| -> Result<_> {
            let bytes =
                get_slice(self.get_buffer_view(view)?, offset, sparse_count.saturating_mul(size as u64))
                    .ok_or_else(|| format!("the `sparse.count` of {sparse_count} is larger than its data"))?;
            Ok(bytes.chunks_exact(size))
        };
        let indices =
            get_elements(sparse.indices.buffer_view, sparse.indices.byte_offset.0, index_type.size())?;
        let values = get_elements(sparse.values.buffer_view, sparse.values.byte_offset.0, element_size)?;
        let decode_entry = |(index_bytes, value)| {
            let index = decode_component(index_bytes, index_type).0 as usize;
            ensure!(index < count, "sparse index {index} is out of range; there are {count}");
            Ok((index, value))
        };
        indices.zip(values).map(decode_entry).collect()
    }
}

fn get_slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

/// Returns the component at the start of `bytes`, or 0 if they are empty, and the divisor that normalises it.
#[inline]
fn decode_component(bytes: &[u8], component_type: ComponentType) -> (f64, f64) {
    fn get_prefix<const N: usize>(bytes: &[u8]) -> [u8; N] {
        bytes.first_chunk().copied().unwrap_or([0; N])
    }
    match component_type {
        ComponentType::I8 => (i8::from_le_bytes(get_prefix(bytes)).into(), i8::MAX.into()),
        ComponentType::U8 => (u8::from_le_bytes(get_prefix(bytes)).into(), u8::MAX.into()),
        ComponentType::I16 => (i16::from_le_bytes(get_prefix(bytes)).into(), i16::MAX.into()),
        ComponentType::U16 => (u16::from_le_bytes(get_prefix(bytes)).into(), u16::MAX.into()),
        ComponentType::U32 => (u32::from_le_bytes(get_prefix(bytes)).into(), u32::MAX.into()),
        ComponentType::F32 => (f32::from_le_bytes(get_prefix(bytes)).into(), 1.0),
    }
}

impl AccessorReader<'_> {
    /// Reads the first `N` components of an element. `N` is at most the `min_components` of
    /// [`Asset::get_accessor`].
    #[inline]
    pub fn read<const N: usize>(&self, index: usize) -> Result<[f64; N]> {
        ensure!(index < self.count, "index {index} is out of range; there are {}", self.count);
        let bytes = self.sparse_values.get(&index).copied().unwrap_or(&self.bytes[index * self.stride..]);
        let mut element = [0.0; N];
        for (axis, component) in element.iter_mut().enumerate() {
            let component_bytes = bytes.get(axis * self.component_type.size()..).unwrap_or_default();
            let (value, divisor) = decode_component(component_bytes, self.component_type);
            let value = validate_number(value)?;
            *component = if self.is_normalized { (value / divisor).max(-1.0) } else { value };
        }
        Ok(element)
    }
}
