//! What code asks of a GPU and its driver, beyond being built for it.

use std::fmt;

use crate::base::facts::vulkan;
use crate::base::names::NameId;

/// Something that one GPU or driver has and another lacks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceFeature {
    /// Double precision.
    Fp64,
    /// Subgroups of this many work-items.
    SubgroupSize(u32),
    /// A SPIR-V extension, such as `SPV_KHR_expect_assume`.
    Extension(Box<str>),
    /// A set of extended SPIR-V instructions, such as `OpenCL.std`.
    InstructionSet(Box<str>),
    SpirvVersion {
        major: u8,
        minor: u8,
    },
    /// SPIR-V whose words are big-endian.
    BigEndian,
    /// A capability that a shader declares, by its number.
    Capability(u32),
    /// A feature of Vulkan that says more than a capability, such as `shaderBufferFloat32AtomicAdd`.
    Vulkan(Box<str>),
}

/// One use of a feature by an image.
#[derive(Debug, Clone)]
pub struct FeatureUse {
    pub feature: DeviceFeature,
    /// The kernel that reaches it. `None` if the module as a whole has it.
    pub kernel: Option<NameId>,
}

/// Something of which a GPU allows one kernel only so much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    /// Bytes for each workgroup.
    SharedMemory,
    /// Bytes for each work-item, beside a dynamic stack.
    Scratch,
    /// The work-items that run in step. Its limit is a minimum, not a maximum.
    Wavefront,
    /// The work-items of one workgroup.
    WorkgroupSize,
    /// The bytes of all arguments.
    Arguments,
    /// The work-items of one workgroup along its first, second or third axis.
    WorkgroupExtent(usize),
    /// The bytes of a shader's push constants.
    PushConstants,
    /// The columns of an NVIDIA GPU's tensor memory.
    TensorMemory,
}

/// How much of a resource a kernel needs, where its [`Resources`](super::Resources) do not say.
#[derive(Debug, Clone, Copy)]
pub struct Demand {
    pub kernel: NameId,
    pub resource: Resource,
    /// `None` if the program sets it as it runs.
    pub amount: Option<u64>,
}

/// The needs that a SYCL library declares for an image. SYCL's runtime does not hand the image to
/// a GPU that cannot meet them.
#[derive(Debug, Clone, Default)]
pub struct DeclaredNeeds {
    pub features: Vec<DeviceFeature>,
    pub workgroup_size: Option<u64>,
    /// There are more than these, or the declaration could not be found.
    pub is_incomplete: bool,
}

impl fmt::Display for DeviceFeature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fp64 => out.write_str("double precision (fp64)"),
            Self::SubgroupSize(size) => write!(out, "subgroups of {size}"),
            Self::Extension(name) => write!(out, "the extension {name}"),
            Self::InstructionSet(name) => write!(out, "the instruction set {name}"),
            Self::SpirvVersion { major, minor } => write!(out, "SPIR-V {major}.{minor}"),
            Self::Capability(number) => {
                write!(out, "the capability {}", vulkan::capability_name(*number))
            }
            Self::Vulkan(name) => write!(out, "the feature {name}"),
            Self::BigEndian => out.write_str("big-endian SPIR-V"),
        }
    }
}
