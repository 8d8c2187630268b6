//! Containers of one kind that a linker has put end to end, one for each source file.

use super::{Child, Children, Grouping, Role};
use crate::base::bytes::{Parsed, malformed, skip_padding};

pub struct Sequence {
    /// What one of the containers is called.
    pub noun: &'static str,
    pub sniff: fn(&[u8]) -> bool,
    /// The size of the container that starts the bytes.
    pub length: fn(&[u8]) -> Parsed<usize>,
    /// Lists the children of a single container.
    pub entries: fn(&[u8], &mut Children) -> Parsed<()>,
}

impl Sequence {
    /// Lists the containers or, if there is only one, its entries.
    ///
    /// It walks by size and never searches, since a magic number can occur inside a payload.
    pub fn children(&self, data: &[u8], children: &mut Children) -> Parsed<()> {
        let mut start = 0;
        while start < data.len() {
            let rest = &data[start..];
            if !(self.sniff)(rest) {
                return malformed(format!(
                    "the bytes at offset {start} are neither padding nor a {}",
                    self.noun
                ));
            }

            // One that is cut short takes the rest, and reports its own fault when it is read.
            let length = (self.length)(rest).unwrap_or(rest.len());
            let end = start + length.clamp(1, rest.len());
            let next = skip_padding(data, end);
            if start == 0 && next == data.len() {
                children.grouping = Grouping::Bundle;
                return (self.entries)(data, children);
            }

            let label = children.next_label(self.noun);
            children.add(Child::new(Role::Payload, label, start..end))?;
            start = next;
        }
        Ok(())
    }
}
