//! Tells from the name and the first bytes of a file whether to read it.

use crate::base::bytes::{Parsed, head_of, malformed, unsupported};
use crate::base::target::Target;
use crate::base::wording::file_name;
use crate::formats::container::{self, Child, Role};
use crate::formats::image;
use crate::formats::side::{self, SideFile};

pub fn is_worth_reading(label: &str, head: &[u8]) -> bool {
    container::recognise(head).is_some()
        || container::may_be_closed(head)
        || image::recognise(head).is_some()
        || image::may_follow_comments(head)
        || side_file(label, head).is_some()
        || super::lost::fault(label, head).is_some()
}

pub fn side_file(label: &str, data: &[u8]) -> Option<&'static SideFile> {
    let name = file_name(label);
    let mut all = side::ALL.iter();
    all.find(|side| (side.matches)(name, head_of(data)))
}

/// Judges a child that is in no known format by what its container says it is.
pub fn judge_unrecognised(child: &Child) -> Parsed<()> {
    match (child.role, &child.target) {
        (Role::File | Role::Member, _) | (_, Some(Target::Other(_))) => Ok(()),
        (Role::Section, _) => malformed("the section does not start with device code"),
        (_, Some(_)) => unsupported("an entry in an unknown format"),
        (_, None) => unsupported("device code in an unknown format"),
    }
}
