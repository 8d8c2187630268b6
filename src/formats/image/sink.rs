//! Collects what a reader finds in one image.

use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::HashMap;

use crate::base::bytes::{Allowance, Fault, Parsed, is_zeros, malformed, trim};
use crate::base::fingerprint::{CallerSet, Fingerprint};
use crate::base::names::{Interner, NameId};
use crate::base::wording::{number, size};
use crate::model::{Contents, Import, Kernel, Variable, VariableKind, Wanted};

/// What the names start with of variables that compilers and their libraries add, and that no
/// program asks for.
const BOOKKEEPING: &[&[u8]] = &[
    b"__hip_cuid_",
    b"__hip_gpubin_handle",
    b"_ZN17__HIP_Coordinates",
    b"__clang_gpu_used_external",
    b"__omp_offloading_",
    b"__omp_rtl_",
    b"__oclc_",
    b"llvm.",
    b".str",
    b"$str",
    b"__unnamed_",
    b"__const.",
    b"__spirv_",
    b".nv.",
];

/// Every zeroed disk sector in a kernel's code holds an aligned run of this many bytes.
const ZEROED_BLOCK: usize = 256;

/// The longest name in a published library has some tens of kilobytes.
const MAX_NAME_LENGTH: usize = 1 << 20;
const MAX_SYMBOLS: u64 = 2_000_000;

pub struct Sink<'a> {
    pub contents: Contents,
    pub(super) wanted: Wanted,
    pub(super) allowance: Allowance,
    names: &'a Interner,
    symbols: u64,
}

/// A variable whose name is not interned yet.
pub struct NewVariable<'a> {
    pub name: &'a [u8],
    pub size: Option<u64>,
    pub kind: VariableKind,
    pub is_visible: bool,
}

impl<'a> Sink<'a> {
    pub fn new(names: &'a Interner, wanted: Wanted, image_size: usize) -> Self {
        Self {
            contents: Contents::default(),
            wanted,
            allowance: Allowance::for_size(image_size),
            names,
            symbols: 0,
        }
    }

    /// Most kernels have the same arguments as others, so those are made to share one list.
    pub fn finish(mut self) -> Contents {
        let mut lists = HashMap::default();
        for kernel in &mut self.contents.kernels {
            if let Some(detail) = &mut kernel.detail
                && let Some(list) = &mut detail.arguments
            {
                let first = lists
                    .entry(Arc::clone(list))
                    .or_insert_with(|| Arc::clone(list));
                *list = Arc::clone(first);
            }
        }
        trim(&mut self.contents.kernels);
        self.contents.variables.shrink_to_fit();
        trim(&mut self.contents.features);
        self.contents
    }

    pub(super) fn intern(&mut self, name: &[u8]) -> Parsed<NameId> {
        if name.len() > MAX_NAME_LENGTH {
            let limit = size(MAX_NAME_LENGTH as u64);
            return Err(Fault::unreadable(format!(
                "a symbol's name is over the limit of {limit}"
            )));
        }
        self.symbols += 1;
        if self.symbols > MAX_SYMBOLS {
            let limit = number(MAX_SYMBOLS);
            return Err(Fault::unreadable(format!(
                "the image is over the limit of {limit} symbols"
            )));
        }

        self.allowance.spend(name.len())?;
        Ok(self.names.intern(name))
    }

    /// A kernel with this name and code, for the reader to complete and add.
    pub(super) fn new_kernel(&mut self, name: &[u8], code: &[u8]) -> Parsed<Kernel> {
        let name = self.intern(name)?;
        self.kernel_with_code(name, code)
    }

    /// Like [`Self::new_kernel`], for a name that is interned already.
    pub(super) fn kernel_with_code(&mut self, name: NameId, code: &[u8]) -> Parsed<Kernel> {
        self.allowance.spend(code.len())?;
        Ok(Kernel {
            code_size: NonZeroU32::new(code.len() as u32),
            ..Kernel::named(name)
        })
    }

    /// Checks a kernel's code in an instruction set in which zeros are never padding.
    pub(super) fn expect_dense(&self, code: &[u8]) -> Parsed<()> {
        let is_zeroed =
            || !code.is_empty() && is_zeros(code) || code.chunks_exact(ZEROED_BLOCK).any(is_zeros);
        if self.wanted.checks && is_zeroed() {
            return malformed("a block of a kernel's code is zeroed");
        }
        Ok(())
    }

    /// The fingerprint of code that is compared byte for byte, if a rule will want it.
    pub(super) fn plain_fingerprint(&self, code: &[u8]) -> Fingerprint {
        if self.wanted.checks {
            Fingerprint::of_bytes(code)
        } else {
            Fingerprint::default()
        }
    }

    /// Returns the kernel's index.
    pub(super) fn add_kernel(&mut self, kernel: Kernel) -> usize {
        self.contents.kernels.push(kernel);
        self.contents.kernels.len() - 1
    }

    /// Records which kernels, by index, call functions. An index may be repeated.
    pub(super) fn mark_callers(&mut self, mut indexes: Vec<usize>) {
        indexes.sort_unstable();
        indexes.dedup();

        let kernels = &mut self.contents.kernels;
        let callers = CallerSet::of(indexes.iter().map(|&index| kernels[index].name));
        for index in indexes {
            kernels[index].fingerprint.join(callers);
        }
    }

    /// Leaves out the variables that no program asks for.
    pub(super) fn add_variable(&mut self, variable: NewVariable) -> Parsed<()> {
        let name = variable.name;
        if name.is_empty() || BOOKKEEPING.iter().any(|prefix| name.starts_with(prefix)) {
            return Ok(());
        }

        let name = self.intern(name)?;
        self.contents.variables.push(Variable {
            name,
            size: variable.size,
            kind: variable.kind,
            is_visible: variable.is_visible,
        });
        Ok(())
    }

    pub(super) fn add_import(&mut self, name: &[u8], is_needed: bool) -> Parsed<&mut Import> {
        let name = self.intern(name)?;
        let imports = &mut self.contents.imports;
        imports.push(Import {
            name,
            is_needed,
            is_from_sycl: false,
        });
        Ok(imports.last_mut().expect("one was just added"))
    }

    pub(super) fn add_export(&mut self, name: &[u8]) -> Parsed<()> {
        let name = self.intern(name)?;
        self.contents.exports.push(name);
        Ok(())
    }
}
