//! The variables that forbid or force a runtime to compile code as it loads it.

use super::Runtime;
use crate::base::facts::{Platform, rocm};
use crate::base::target::Fit;
use crate::base::variables::Variables;

pub const FORBID_PTX: &[&str] = &["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"];
pub const FORCE_PTX: &[&str] = &["CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"];
const FORCE_SPIRV: &[&str] = &["HIP_FORCE_SPIRV_CODEOBJECT"];

/// By default a runtime takes machine code, and compiles only where there is none.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Jit {
    /// The variable that has it pass over code to compile.
    forbidden_by: Option<&'static str>,
    /// The variable that has it pass over machine code.
    forced_by: Option<&'static str>,
}

impl Jit {
    pub fn of(runtime: &Runtime, variables: &Variables) -> Self {
        match runtime.platform {
            Platform::Cuda => Self {
                forbidden_by: first_set(FORBID_PTX, variables),
                forced_by: first_set(FORCE_PTX, variables),
            },
            Platform::Rocm if runtime.versions.oldest >= rocm::FIRST_TO_FORCE_SPIRV => Self {
                forbidden_by: None,
                forced_by: first_set(FORCE_SPIRV, variables),
            },
            Platform::Rocm | Platform::Intel => Self::default(),
        }
    }

    /// Whether some runtime may pass over machine code.
    pub fn is_forced(variables: &Variables) -> bool {
        first_set(&[FORCE_PTX, FORCE_SPIRV].concat(), variables).is_some()
    }

    /// The variable that keeps the runtime from taking code of this fit, if there is one.
    pub fn ruled_out_by(self, fit: Fit) -> Option<&'static str> {
        match fit {
            Fit::Compiled(_) => self.forbidden_by,
            _ => self.forced_by,
        }
    }

    /// A runtime has no choice to make about an image that is in no bundle.
    pub fn for_a_bare_image(self) -> Self {
        Self {
            forced_by: None,
            ..self
        }
    }
}

/// The first of `names` that is switched on.
pub fn first_set(names: &[&'static str], variables: &Variables) -> Option<&'static str> {
    let is_set = |name: &&str| variables.text(name) == Some("1");
    names.iter().copied().find(is_set)
}
