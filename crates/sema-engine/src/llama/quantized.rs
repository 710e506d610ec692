//! The file of quantized weights, which is written at a model's first start and mapped at each.
//!
//! It holds the tensors of a [`Layout`] back to back, then a stamp: the format's version and a hash of the layout
//! and of the source files' sizes and times. A file with another stamp is written again.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use memmap2::Mmap;

use crate::files::{Files, map_tensors};
use crate::kernels::Matrix;
use crate::{Result, Stage};

const FORMAT: &str = "sema weights 1";

/// Bounds the memory that a tensor takes as floats. A multiple of a panel's 16 outputs.
const OUTPUTS_AT_ONCE: usize = 4096;

#[derive(Debug, Default)]
pub struct Layout {
    tensors: Vec<(String, Vec<usize>)>,
    end: usize,
}

impl Layout {
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn vector(&mut self, name: String, len: usize) -> Range<usize> {
        let start = self.end;
        self.tensors.push((name, vec![len]));
        self.end += len * size_of::<f32>();
        start..self.end
    }

    pub fn matrix(&mut self, name: String, outputs: usize, inputs: usize) {
        self.tensors.push((name, vec![outputs, inputs]));
        self.end += Matrix::byte_len(outputs, inputs);
    }
}

pub fn open(files: &Files, layout: &Layout) -> Result<Mmap> {
    let sources = files.weights()?;
    let stamp = stamp(&sources, layout).map_err(|cause| files.invalid(cause))?;
    let path = files.derived("q8")?;
    let current = || {
        let bytes = map(&File::open(&path).ok()?).ok()?;
        (bytes.get(layout.end..) == Some(stamp.as_bytes())).then_some(bytes)
    };
    if let Some(bytes) = current() {
        return Ok(bytes);
    }
    let unwritable = |cause: io::Error| {
        let remedy = "free some space, or set SEMA_CACHE to another folder";
        files.unavailable(format!("cannot write {}: {cause}; {remedy}", path.display()))
    };
    let _lock = lock(&path).map_err(unwritable)?;
    // Another process may have written it while this one waited for the lock.
    if let Some(bytes) = current() {
        return Ok(bytes);
    }
    let partial = path.with_extension("partial");
    let publish = || {
        let mut file = File::create(&partial).map_err(unwritable)?;
        quantize(files, &sources, layout, &mut |bytes| file.write_all(bytes).map_err(unwritable))?;
        file.write_all(stamp.as_bytes()).and_then(|()| file.sync_all()).map_err(unwritable)?;
        fs::rename(&partial, &path).and_then(|()| map(&File::open(&path)?)).map_err(unwritable)
    };
    publish().inspect_err(|_| {
        let _ = fs::remove_file(&partial);
        files.report(Stage::Quantizing, layout.end as u64, layout.end as u64);
    })
}

fn stamp(sources: &[PathBuf], layout: &Layout) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{layout:?}").as_bytes());
    for source in sources {
        let metadata = source.metadata()?;
        write!(hasher, "{:?} {} {:?}", source.canonicalize()?, metadata.len(), metadata.modified()?)?;
    }
    Ok(format!("{FORMAT} {}", hasher.finalize()))
}

fn lock(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::create(path.with_extension("lock"))?;
    file.lock()?;
    Ok(file)
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a file is only ever replaced by renaming another over it, so a mapped one never changes.
    unsafe { memmap2::MmapOptions::new().populate().map(file) }
}

fn quantize(
    files: &Files,
    sources: &[PathBuf],
    layout: &Layout,
    write: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let tensors = map_tensors(sources).map_err(|cause| files.damaged_weights(cause))?;
    let mut done = 0;
    for (name, shape) in &layout.tensors {
        let tensor = tensors.load(name, &Device::Cpu).map_err(|cause| files.damaged_weights(cause))?;
        if tensor.dims() != shape {
            let found = tensor.dims();
            return Err(
                files.invalid(format!("`{name}` has the shape {found:?}, but config.json implies {shape:?}"))
            );
        }
        for first in (0..shape[0]).step_by(OUTPUTS_AT_ONCE) {
            let bytes =
                convert(&tensor, first).map_err(|cause| files.invalid(format!("`{name}`: {cause}")))?;
            write(&bytes)?;
            done += bytes.len() as u64;
            files.report(Stage::Quantizing, done, layout.end as u64);
        }
    }
    Ok(())
}

fn convert(tensor: &Tensor, first: usize) -> std::result::Result<Vec<u8>, Box<dyn Error>> {
    if !matches!(tensor.dtype(), DType::F32 | DType::F16 | DType::BF16) {
        return Err(format!("its numbers are {}, not f32, f16 or bf16", tensor.dtype().as_str()).into());
    }
    let part = tensor.narrow(0, first, OUTPUTS_AT_ONCE.min(tensor.dim(0)? - first))?;
    let numbers: Vec<f32> = part.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?;
    if !numbers.iter().fold(true, |finite, number| finite & number.is_finite()) {
        return Err("it holds a number that is not finite".into());
    }
    Ok(match tensor.dims() {
        [_, inputs] => Matrix::pack(&numbers, *inputs),
        _ => numbers.iter().flat_map(|number| number.to_le_bytes()).collect(),
    })
}
