//! One piece of device code for one target.

use thin_vec::ThinVec;

use super::{
    DeclaredNeeds, Demand, FeatureUse, Import, Kernel, NodeId, Resource, ShaderInterface, Variable,
};
use crate::base::facts::{Feature, Requirement};
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target, Vendor, intel};

/// Code for one target, with what its containers say about it.
pub struct Image {
    pub node: NodeId,
    /// What a runtime chooses it by: the container's label, or else the image's own header.
    pub target: Target,
    /// Its unpacked size.
    pub size: u64,
    /// If it is in an archive made by ocloc, the GPU after which its member is named.
    pub member_gpu: Option<intel::Isa>,
    /// What its library says that it needs. `None` unless that is a SYCL library.
    pub declared: Option<Box<DeclaredNeeds>>,
    /// The features of the image and of the containers around it.
    pub features: Vec<Feature>,
    pub contents: Box<Contents>,
}

/// What a reader finds in an image. A scan may hold millions, so the lists that are mostly empty
/// are thin ones, which take one word.
#[derive(Default)]
pub struct Contents {
    /// The target that its own header names. `None` if it was not read.
    pub target: Option<Target>,
    pub stage: Stage,
    /// It is not linked, but leaves a linker nothing to do, and its driver takes it.
    pub loads_unlinked: bool,
    /// The version of its format, such as `v5`.
    pub version: String,
    pub compiler: Option<String>,
    pub features: Vec<Feature>,

    pub kernels: Vec<Kernel>,
    pub variables: ThinVec<Variable>,
    pub imports: ThinVec<Import>,
    /// Functions and variables that other modules can link against.
    pub exports: ThinVec<NameId>,
    /// The capabilities of SPIR-V that it declares.
    pub capabilities: ThinVec<String>,
    /// The extensions of SPIR-V that it declares.
    pub extensions: ThinVec<String>,
    /// `None` unless it holds shaders.
    pub interface: Option<Box<ShaderInterface>>,
    /// What it uses that a GPU or its driver may lack.
    pub uses: ThinVec<FeatureUse>,
    pub demands: ThinVec<Demand>,
    /// Kernels that a driver lists under another name, or not at all.
    pub misnamed: ThinVec<NameId>,

    /// Its header has to state each feature as on or off, even where the label leaves it open.
    pub has_forced_features: bool,
    /// It lacks the symbol table that its loader reads.
    pub is_stripped: bool,
    /// A quick scan passed over it, since none of the GPUs would get it.
    pub is_left_unread: bool,
}

/// How far an image is on its way from the compiler to the GPU.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Loadable,
    /// Machine code that a linker has yet to finish.
    Unlinked,
    /// A compiler's intermediate form, which is only ever input to a linker.
    Intermediate,
}

/// What a command wants read beyond names and sizes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted {
    /// Each kernel's arguments and registers.
    pub details: bool,
    /// Fingerprints, registrations and cross-checks, which only rules use.
    pub checks: bool,
}

impl Image {
    /// The vendor whose GPUs it is built for. SPIR-V has none, unless it is in a SYCL library.
    pub fn vendor(&self) -> Option<Vendor> {
        let is_sycl = self.target == Target::Spirv && self.declared.is_some();
        self.target.vendor().or(is_sycl.then_some(Vendor::Intel))
    }

    /// How much of a resource a kernel needs, where the image states that apart from the kernel.
    pub fn demand(&self, kernel: &Kernel, resource: Resource) -> Option<&Demand> {
        let mut demands = self.contents.demands.iter();
        demands.find(|demand| demand.kernel == kernel.name && demand.resource == resource)
    }

    /// All the shared memory that a kernel of this image is known to get.
    pub fn shared_memory(&self, kernel: &Kernel) -> Option<u32> {
        if kernel.shader_stage.is_none() {
            return kernel.shared_memory();
        }
        let demand = self.demand(kernel, Resource::SharedMemory)?;
        demand.amount?.try_into().ok()
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = NameId> {
        self.contents.kernels.iter().map(|kernel| kernel.name)
    }

    /// The names of its kernels and variables.
    pub fn symbol_names(&self) -> impl Iterator<Item = NameId> {
        let variables = self.contents.variables.iter().map(|variable| variable.name);
        self.kernel_names().chain(variables)
    }

    /// Whether a runtime takes it without a linker's help.
    pub fn loads_as_it_is(&self) -> bool {
        self.contents.stage == Stage::Loadable || self.contents.loads_unlinked
    }

    /// What a linker has yet to supply, or a loader would miss.
    pub fn open_imports(&self) -> impl Iterator<Item = NameId> {
        let is_unlinked = self.contents.stage != Stage::Loadable;
        let imports = self.contents.imports.iter();
        imports
            .filter(move |import| import.is_needed || is_unlinked)
            .map(|import| import.name)
    }

    /// What it requires of a runtime.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        self.features
            .iter()
            .filter_map(|feature| feature.requirement())
    }

    /// False if it is in a member of an archive that the driver of `gpu` does not open.
    pub fn is_offered_to(&self, gpu: &Gpu) -> bool {
        match (self.member_gpu, gpu) {
            (Some(member), Gpu::Intel(gpu)) => member.names_member_for(gpu),
            _ => true,
        }
    }

    /// False for code that kcheck lists without looking inside.
    pub fn was_read(&self) -> bool {
        self.contents.target.is_some()
    }

    /// Whether it is bitcode with no kernel, such as a compiler's library of maths functions.
    pub fn is_bitcode_library(&self) -> bool {
        self.was_read()
            && self.contents.stage == Stage::Intermediate
            && self.contents.kernels.is_empty()
    }

    /// Whether it is known to hold nothing that a program could ask for.
    pub fn is_empty(&self) -> bool {
        self.was_read() && self.symbol_names().next().is_none()
    }

    /// CUDA's runtime reports a module that it cannot load only when one of its symbols is used, as
    /// seen on driver 580. nvcc makes PTX with none for each source file that has only host code.
    pub fn is_never_needed(&self) -> bool {
        self.vendor() == Some(Vendor::Nvidia) && self.is_empty()
    }
}
