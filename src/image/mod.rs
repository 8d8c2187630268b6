//! Device code formats. Each one turns bytes into symbols.

mod amdgpu;
mod bitcode;
mod calls;
mod cubin;
mod patch_tokens;
mod ptx;
mod spirv;
mod zebin;

use std::num::{NonZeroU32, NonZeroU64};

use crate::bytes::{Parsed, malformed};
use crate::fingerprint::Fingerprint;
use crate::model::{Contents, Import, Kernel, Needs, Variable, VariableKind};
use crate::names::{Interner, NameId};

pub const ALL: &[Format] = &[
    amdgpu::FORMAT,
    cubin::FORMAT,
    zebin::FORMAT,
    spirv::FORMAT,
    bitcode::FORMAT,
    patch_tokens::FORMAT,
    ptx::FORMAT,
];

pub struct Format {
    pub name: &'static str,
    pub extension: &'static str,
    /// Sees at least the first 4 KiB, if there are so many.
    pub sniff: fn(&[u8]) -> bool,
    /// Leaves the target unset if the bytes turn out not to be for a GPU.
    pub read: fn(&[u8], &mut Sink) -> Parsed<()>,
}

pub struct Sink<'a> {
    pub contents: Contents,
    needs: Needs,
    names: &'a Interner,
    allowance: usize,
}

pub fn is_spirv(image: &[u8]) -> bool {
    (spirv::FORMAT.sniff)(image)
}

pub fn is_text(image: &[u8]) -> bool {
    (ptx::FORMAT.sniff)(image)
}

/// Functions that the CUDA driver links in by itself.
const CUDA_DRIVER_PREFIXES: &[&[u8]] = &[
    b"__cuda_syscall",
    b"cnp",
    b"__cudaCDP",
    b".nv.",
    b"__UDT",
    b"__UFT",
];
const CUDA_DRIVER_FUNCTIONS: &[&[u8]] = &[
    b"vprintf",
    b"vfprintf",
    b"malloc",
    b"free",
    b"__assertfail",
    b"__profile",
    b"cudaGraphLaunch",
    b"cudaGraphSetConditional",
];

fn is_supplied_by_cuda(name: &[u8]) -> bool {
    CUDA_DRIVER_FUNCTIONS.contains(&name)
        || CUDA_DRIVER_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// Variables that compilers and their libraries add, and that no program asks for.
const BOOKKEEPING: &[&[u8]] = &[
    b"__hip_cuid_",
    b"__hip_gpubin_handle",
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

impl<'a> Sink<'a> {
    pub fn new(names: &'a Interner, needs: Needs, image_size: usize) -> Self {
        let allowance = image_size.saturating_mul(16).saturating_add(1 << 20);
        Self {
            contents: Contents::default(),

            needs,
            names,
            allowance,
        }
    }

    /// Bounds the work on an image whose many symbols all point at the same bytes.
    fn spend(&mut self, bytes: usize) -> Parsed<()> {
        match self.allowance.checked_sub(bytes) {
            Some(rest) => self.allowance = rest,
            None => return malformed("its symbols overlap one another many times over"),
        }
        Ok(())
    }

    fn name(&mut self, name: &[u8]) -> Parsed<NameId> {
        self.spend(name.len())?;
        Ok(self.names.intern(name))
    }

    /// A kernel whose code can be compared byte for byte.
    fn kernel(&mut self, name: &[u8], code: &[u8]) -> Parsed<Kernel> {
        self.spend(code.len())?;
        let mut fingerprint = Fingerprint::default();
        if self.needs.checks {
            fingerprint.code_hash = NonZeroU64::new(twox_hash::XxHash3_64::oneshot(code));
        }
        Ok(Kernel {
            code_size: NonZeroU32::new(code.len() as u32),
            fingerprint,
            ..Kernel::named(self.name(name)?)
        })
    }

    fn variable(
        &mut self,
        name: &[u8],
        size: Option<u64>,
        kind: VariableKind,
        is_visible: bool,
    ) -> Parsed<()> {
        let is_coordinate = name.starts_with(b"_ZN17__HIP_Coordinates");
        if !(name.is_empty()
            || is_coordinate
            || BOOKKEEPING.iter().any(|prefix| name.starts_with(prefix)))
        {
            let name = self.name(name)?;
            self.contents.variables.push(Variable {
                name,
                size,
                kind,
                is_visible,
            });
        }
        Ok(())
    }

    fn import(&mut self, name: &[u8], is_needed: bool) -> Parsed<()> {
        let name = self.name(name)?;
        self.contents.imports.push(Import { name, is_needed });
        Ok(())
    }

    fn export(&mut self, name: &[u8]) -> Parsed<()> {
        let name = self.name(name)?;
        self.contents.exports.push(name);
        Ok(())
    }

    /// HIP gives a managed variable two symbols: the pointer `x` and the storage `x.managed`.
    fn fold_managed(&mut self, storage: Vec<(&[u8], Option<u64>)>) -> Parsed<()> {
        let mut sizes = foldhash::HashMap::default();
        for (name, size) in storage {
            sizes.insert(self.name(name)?, size);
        }
        for variable in &mut self.contents.variables {
            if let Some(&size) = sizes.get(&variable.name) {
                *variable = Variable {
                    size,
                    kind: VariableKind::Managed,
                    ..*variable
                };
            }
        }
        Ok(())
    }
}
