//! Hashes an AMD kernel together with the functions and tables that it reaches.

use std::collections::VecDeque;

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use super::Fingerprint;
use super::amd_code::{with_normalised, without_padding};
use crate::base::bytes::{Allowance, Parsed};
use crate::base::facts::amd::Encoding;

/// Bounds the work for each kernel of an unoptimised build.
const MAX_DEPENDENCIES: usize = 256;

/// What is hashed of a kernel itself.
pub struct KernelCode<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub shared_memory: u32,
}

/// What a kernel can refer to that decides its result.
#[derive(Clone, Copy)]
pub enum Dependency<'a> {
    Function(&'a [u8]),
    Table(&'a [u8]),
}

#[derive(Default)]
pub struct Hashed {
    pub fingerprint: Fingerprint,
    pub calls_functions: bool,
}

/// Hashes the kernels of one code object.
pub struct Hasher {
    encoding: Encoding,
    /// The dependencies that were hashed already, by address.
    known: HashMap<u64, Digest>,
}

struct Digest {
    hash: u64,
    /// The addresses that the dependency refers to in turn.
    references: Vec<u64>,
}

impl Hasher {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            known: HashMap::default(),
        }
    }

    /// `dependency_at` tells what starts at an address.
    pub fn hash<'a>(
        &mut self,
        kernel: &KernelCode,
        dependency_at: impl Fn(u64) -> Option<Dependency<'a>>,
        allowance: &mut Allowance,
    ) -> Parsed<Hashed> {
        let mut hashed = Hashed::default();
        let references = with_normalised(kernel.address, kernel.bytes, self.encoding, |words| {
            hashed.fingerprint = Fingerprint::of_bytes(words.as_flattened());
        });

        let mut waiting = VecDeque::from(references);
        let mut visited = Vec::new();
        while visited.len() < MAX_DEPENDENCIES
            && let Some(address) = waiting.pop_front()
        {
            if let Some(dependency) = dependency_at(address)
                && !visited.contains(&address)
            {
                visited.push(address);
                let digest = self.digest(address, dependency, allowance)?;
                waiting.extend(digest.references.iter().take(MAX_DEPENDENCIES));
                hashed.add(dependency, digest.hash);
            }
        }

        // Old compilers give any kernel that calls a function the shared memory of all functions.
        hashed.fingerprint.callee_hash ^= kernel.shared_memory;
        Ok(hashed)
    }

    fn digest(
        &mut self,
        address: u64,
        dependency: Dependency,
        allowance: &mut Allowance,
    ) -> Parsed<&Digest> {
        if !self.known.contains_key(&address) {
            let (Dependency::Function(bytes) | Dependency::Table(bytes)) = dependency;
            allowance.spend(bytes.len())?;
            let digest = Digest::of(address, dependency, self.encoding);
            self.known.insert(address, digest);
        }
        Ok(&self.known[&address])
    }
}

impl Hashed {
    fn add(&mut self, dependency: Dependency, hash: u64) {
        let fingerprint = &mut self.fingerprint;
        fingerprint.extend(&hash.to_le_bytes());
        if let Dependency::Function(_) = dependency {
            fingerprint.callee_hash = fingerprint.callee_hash.rotate_left(1) ^ hash as u32;
            self.calls_functions = true;
        }
    }
}

impl Digest {
    fn of(address: u64, dependency: Dependency, encoding: Encoding) -> Self {
        match dependency {
            Dependency::Table(bytes) => Self {
                hash: XxHash3_64::oneshot(bytes),
                references: Vec::new(),
            },
            Dependency::Function(code) => {
                let mut hash = 0;
                let references = with_normalised(address, code, encoding, |words| {
                    hash = XxHash3_64::oneshot(without_padding(words, encoding).as_flattened());
                });
                Self { hash, references }
            }
        }
    }
}
