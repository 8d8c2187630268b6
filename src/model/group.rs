//! Files that are judged together.

use std::fmt;

use la_arena::Idx;

use super::{BundleId, FileId, NodeId};

pub type GroupId = Idx<Group>;

/// Files of which a program opens only those that suit its GPU, so that one may cover for another.
/// Every file with code is in exactly one group, which mostly holds just that file.
pub struct Group {
    pub reason: GroupReason,
    pub files: Vec<FileId>,
    /// The bundles of all its files, but for those in `data`. There may be none.
    pub bundles: Vec<BundleId>,
    /// The bundles that its files keep as plain data, and choose among as they run.
    pub data: Vec<BundleId>,
    /// The node of its first file.
    pub node: NodeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupReason {
    /// The file stands alone.
    Alone,
    NamedAfterTargets,
    FolderForEachGpu,
    ChosenByGpu,
    OneForEachToolkit,
    CodeAndFallback,
    TensileLibrary,
    TritonCache,
    AoTritonFolder,
}

impl GroupReason {
    /// Whether only the files' names say that a program picks among them.
    pub fn rests_on_names(self) -> bool {
        !matches!(
            self,
            Self::Alone | Self::TensileLibrary | Self::TritonCache | Self::AoTritonFolder
        )
    }

    /// The word for it in JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Alone => "alone",
            Self::NamedAfterTargets => "named-after-targets",
            Self::FolderForEachGpu => "folder-for-each-gpu",
            Self::ChosenByGpu => "chosen-by-gpu",
            Self::OneForEachToolkit => "one-for-each-toolkit",
            Self::CodeAndFallback => "code-and-fallback",
            Self::TensileLibrary => "tensile-library",
            Self::TritonCache => "triton-cache",
            Self::AoTritonFolder => "aotriton-folder",
        }
    }
}

/// Completes the sentence "the files are judged together because".
impl fmt::Display for GroupReason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Alone => "there is only one",
            Self::NamedAfterTargets => "their paths differ only in the name of a target",
            Self::FolderForEachGpu => "they are in one folder for each GPU",
            Self::ChosenByGpu => "they are in one folder, and each is named for its GPU",
            Self::OneForEachToolkit => "their paths differ only in the version of a toolkit",
            Self::CodeAndFallback => "they share a name, and one is the other's fallback code",
            Self::TensileLibrary => "they form one Tensile library",
            Self::TritonCache => "they are in one Triton cache",
            Self::AoTritonFolder => "they are in one folder of AOTriton's",
        })
    }
}
