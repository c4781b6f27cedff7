//! Calling a built library, with values laid out under [`Lengths::Known`].

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::{ptr, slice};

use ladera_codegen::abi::{LENGTH_OFFSET, Layout, Lengths, Shape, Stride};
use ladera_ir::host::{Length, Mode, Signature};

use crate::sizes::Sizes;
use crate::value::{decode, encode};
use crate::{Numbers, Value};

/// `arguments[i]` is where parameter `i` is stored, and the sizes follow. It returns
/// null or a run-time error's message.
type Entry = unsafe extern "C" fn(
    arguments: *mut *mut u8,
    result: *mut u8,
    work: i32,
    threads: i32,
) -> *const c_char;

#[derive(Debug, thiserror::Error)]
#[error("cannot load {}: {cause}", path.display())]
pub struct LoadError {
    path: PathBuf,
    cause: String,
}

/// It stays loaded for good, because OpenMP's threads outlive a call.
pub struct NativeLibrary {
    entry: Entry,
}

impl NativeLibrary {
    /// # Safety
    /// The library's `lm_entry` must implement the signature that it is later called with.
    pub unsafe fn load(path: &Path) -> Result<NativeLibrary, LoadError> {
        let failure = |error: libloading::Error| LoadError {
            path: path.to_owned(),
            cause: error.source().unwrap_or(&error).to_string(),
        };
        // SAFETY: the caller vouches for the library and for its entry's type.
        let library = unsafe { libloading::Library::new(path) }.map_err(failure)?;
        let entry = *unsafe { library.get::<Entry>("lm_entry") }.map_err(failure)?;
        std::mem::forget(library);
        Ok(NativeLibrary { entry })
    }

    /// `values` are the arguments and then the result, of their types, and are updated in place.
    pub(crate) fn call(
        &self,
        signature: &Signature,
        values: &mut [Value],
        sizes: &Sizes,
        work: i32,
        threads: i32,
    ) -> Result<(), String> {
        let params = signature.params.iter().map(|param| (&param.ty, param.mode));
        let slots = params.chain(signature.result.iter().map(|ty| (ty, Mode::Out)));
        let mut memory = Memory {
            blocks: Vec::new(),
            sizes,
        };
        let (mut addresses, mut written) = (Vec::new(), Vec::new());
        for ((ty, mode), value) in slots.zip(values) {
            let layout = Layout::of(ty, Lengths::Known);
            let address = memory.allocate(layout.size)?;
            // SAFETY: the block has the layout's size, and the value has the layout's type.
            unsafe { memory.store(value, &layout, address)? };
            addresses.push(address);
            if mode != Mode::In {
                written.push((value, layout, address));
            }
        }
        let result = addresses
            .split_off(signature.params.len())
            .pop()
            .unwrap_or(ptr::null_mut());
        addresses.extend(
            sizes
                .sizes
                .iter()
                .map(|size| ptr::from_ref(size).cast_mut().cast()),
        );
        // SAFETY: by the contract of `load`, the entry takes these and leaves valid values behind.
        unsafe {
            let error = (self.entry)(addresses.as_mut_ptr(), result, work, threads);
            if !error.is_null() {
                return Err(CStr::from_ptr(error).to_string_lossy().into_owned());
            }
            for (value, layout, address) in written {
                *value = memory.load(&layout, address);
            }
        }
        Ok(())
    }
}

/// Owns all that the arguments point to.
struct Memory<'s> {
    blocks: Vec<Vec<u64>>,
    sizes: &'s Sizes<'s>,
}

impl Memory<'_> {
    /// `None` if it is unknown.
    fn length(&self, length: &Length) -> Option<usize> {
        let length = length
            .computed()
            .map_or(length.fixed(), |size| self.sizes.length(size).ok());
        length.map(|length| length as usize)
    }

    /// The size of an array's element. It saturates, as it may for the rows of an empty array.
    fn stride(&self, element: &Layout) -> usize {
        let Stride { bytes, factors } = element.stride();
        let lengths = factors.into_iter().flat_map(|size| self.sizes.length(size));
        lengths.fold(bytes as usize, |size, length| {
            size.saturating_mul(length as usize)
        })
    }

    /// Zeroed, aligned for any value, and distinct from every other block even when empty.
    fn allocate(&mut self, size: u64) -> Result<*mut u8, String> {
        let words = usize::try_from(size.div_ceil(8).max(1)).unwrap_or(usize::MAX);
        let mut block = Vec::new();
        block
            .try_reserve_exact(words)
            .map_err(|_| format!("out of memory for an argument of {size} bytes"))?;
        block.resize(words, 0);
        Ok(self.blocks.push_mut(block).as_mut_ptr().cast())
    }

    /// # Safety
    /// `address` is aligned and has room for `layout`, which is that of the value's type.
    unsafe fn store(
        &mut self,
        value: &Value,
        layout: &Layout,
        address: *mut u8,
    ) -> Result<(), String> {
        unsafe {
            match (value, &layout.shape) {
                (Value::Scalar(scalar), _) => encode(
                    *scalar,
                    slice::from_raw_parts_mut(address, layout.size as usize),
                ),
                (Value::Struct(values), Shape::Struct(fields)) => {
                    for (value, field) in values.iter().zip(fields) {
                        self.store(value, &field.layout, address.add(field.offset as usize))?;
                    }
                }
                (_, Shape::Inline { element, .. }) => {
                    self.store_elements(value, element, address)?
                }
                (_, Shape::Pointer { element, length }) => {
                    let start =
                        self.allocate(self.stride(element).saturating_mul(value.length()) as u64)?;
                    self.store_elements(value, element, start)?;
                    address.cast::<*mut u8>().write(start);
                    if *length == Length::Unknown {
                        address
                            .add(LENGTH_OFFSET as usize)
                            .cast::<i64>()
                            .write(value.length() as i64);
                    }
                }
                _ => unreachable!("a value has its type"),
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Memory::store`], with room for each of the array's elements.
    unsafe fn store_elements(
        &mut self,
        array: &Value,
        element: &Layout,
        start: *mut u8,
    ) -> Result<(), String> {
        match array {
            Value::Numbers(Numbers { bytes, .. }) => unsafe {
                start.copy_from(bytes.as_ptr(), bytes.len())
            },
            Value::Array(values) => {
                let stride = self.stride(element);
                for (index, value) in values.iter().enumerate() {
                    unsafe { self.store(value, element, start.add(index * stride))? };
                }
            }
            _ => unreachable!("a value has its type"),
        }
        Ok(())
    }

    /// # Safety
    /// `address` holds a value of this layout, whose pointers and lengths are valid.
    unsafe fn load(&self, layout: &Layout, address: *const u8) -> Value {
        unsafe {
            match &layout.shape {
                Shape::Scalar(ty) => Value::Scalar(decode(
                    *ty,
                    slice::from_raw_parts(address, layout.size as usize),
                )),
                Shape::Struct(fields) => Value::Struct(
                    fields
                        .iter()
                        .map(|field| self.load(&field.layout, address.add(field.offset as usize)))
                        .collect(),
                ),
                Shape::Inline { element, length } => {
                    self.load_elements(element, address, self.length(length).unwrap_or(0))
                }
                Shape::Pointer { element, length } => {
                    let stored_length =
                        || address.add(LENGTH_OFFSET as usize).cast::<i64>().read() as usize;
                    let length = self.length(length).unwrap_or_else(stored_length);
                    self.load_elements(element, address.cast::<*const u8>().read(), length)
                }
            }
        }
    }

    /// # Safety
    /// `start` holds `length` values of this layout. It may be null if they are none.
    unsafe fn load_elements(&self, layout: &Layout, start: *const u8, length: usize) -> Value {
        let stride = self.stride(layout);
        match layout.shape {
            Shape::Scalar(element) if length == 0 => Value::Numbers(Numbers::new(element)),
            Shape::Scalar(element) => {
                let bytes = unsafe { slice::from_raw_parts(start, length * stride) }.to_vec();
                Value::Numbers(Numbers { element, bytes })
            }
            _ => Value::Array(
                (0..length)
                    .map(|index| unsafe { self.load(layout, start.add(index * stride)) })
                    .collect(),
            ),
        }
    }
}
