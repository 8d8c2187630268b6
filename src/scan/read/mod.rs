//! Goes down through the containers of one input to its images.

mod ahead;
mod descend;
mod found;
mod image_folder;
mod limits;
mod lost;
mod overlay;
mod quick;
mod recognise;
pub mod unpack;

use std::io::{self, Read};
use std::path::Path;

use self::descend::Descent;
pub use self::found::Found;
pub use self::limits::Limits;
use self::limits::Meter;
pub use self::recognise::is_worth_reading;
use super::discover::Input;
use super::{Options, Progress, open_file, standard_input};
use crate::base::bytes::mapping::Mapping;
use crate::base::bytes::pool::Pool;
use crate::base::bytes::{Fault, HEAD_SIZE};
use crate::base::names::Interner;
use crate::formats::container::{self, Child, Role};

/// What all inputs of one scan share.
pub struct Reader<'a> {
    pub options: &'a Options,
    pub names: &'a Interner,
    pub pool: &'a Pool,
    pub progress: &'a dyn Progress,
}

impl Reader<'_> {
    /// `None` if the file has nothing to do with device code.
    pub fn read_input(&self, input: Input) -> Option<Found> {
        let mut found = match &input.image_folder {
            Some(folder) => self.read_image_folder(folder, &input),
            None => self.read_on_disk(&input)?,
        };
        overlay::apply(&mut found);
        found.origin = Some(input.origin.into());
        Some(found)
    }

    fn read_on_disk(&self, input: &Input) -> Option<Found> {
        let label = standard_input::label_of(&input.origin.path);
        let opened = match &input.error {
            Some(cause) => Err(cause.clone()),
            None => map_if_relevant(&input.origin.path, &label).map_err(|error| error.to_string()),
        };

        match opened {
            Ok(Some(file)) => {
                self.read_file(Child::new(Role::File, label, 0..file.len()), &file, input)
            }
            Ok(None) => {
                self.progress.advance(input.size);
                None
            }
            Err(cause) => Some(Found::unread(label, Fault::unreadable(cause))),
        }
    }

    fn read_file(&self, whole: Child, file: &Mapping, input: &Input) -> Option<Found> {
        let descent = Descent {
            reader: self,
            meter: Meter::new(self.options.limits, file.len()),
            key_prefixes: &input.key_prefixes,
            is_named: input.origin.path == input.origin.root,
        };
        let label = whole.label.clone();
        let found = descent.visit_input(whole, file);

        // How far the threads got before a refusal is chance, so none of it is kept.
        match file
            .expect_unchanged()
            .err()
            .or(descent.meter.refusal().cloned())
        {
            Some(fault) => Some(Found::unread(label, fault)),
            None => found,
        }
    }
}

/// Most files of a folder are of no interest, and their first bytes show that.
fn map_if_relevant(path: &Path, label: &str) -> io::Result<Option<Mapping>> {
    let file = open_file(&standard_input::on_disk(path)?)?;
    let mut head = Vec::with_capacity(HEAD_SIZE);
    (&file).take(HEAD_SIZE as u64).read_to_end(&mut head)?;

    if !recognise::is_worth_reading(label, &head) && !container::may_be_disk_image(&head) {
        return Ok(None);
    }
    Mapping::new(file).map(Some)
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;
    use crate::model::{Kernel, Wanted};
    use crate::scan::scan;

    /// Cuts a file as soon as a part of it has been read.
    struct Cutter(File);

    impl Progress for Cutter {
        fn advance(&self, _amount: u64) {
            self.0.set_len(100).unwrap();
        }
    }

    #[test]
    fn a_file_that_is_cut_while_it_is_read_is_unreadable_and_not_damaged() {
        let library = tempfile::NamedTempFile::new().unwrap();
        std::fs::copy("fixtures/amd/libhealthy.so", &library).unwrap();

        let cutter = Cutter(library.reopen().unwrap());
        let inventory = scan(&[library.path().into()], &Options::default(), &cutter);
        let faults: Vec<_> = inventory.problems.iter().map(|each| &each.fault).collect();
        assert_eq!(
            faults,
            [&Fault::unreadable("it changed while it was being read")]
        );
        assert!(inventory.images.is_empty());
    }

    /// The kernels of each image for which `is_wanted` holds, as `target: name name`.
    fn kernels(path: &str, is_wanted: fn(&Kernel) -> bool) -> Vec<String> {
        let options = Options {
            wanted: Wanted {
                checks: true,
                ..Wanted::default()
            },
            ..Options::default()
        };
        let inventory = scan(&[path.into()], &options, &());

        let mut lines = Vec::new();
        for image in inventory.images.values() {
            let mut names = Vec::new();
            for kernel in &image.contents.kernels {
                if is_wanted(kernel) {
                    names.push(String::from_utf8_lossy(inventory.names.bytes(kernel.name)));
                }
            }
            names.sort();
            lines.push(format!("{}: {}", image.target, names.join(" ")));
        }
        lines.sort();
        lines
    }

    #[test]
    fn a_kernel_that_only_returns_traps_or_prints_is_an_empty_shell() {
        let is_shell = |kernel: &Kernel| kernel.is_empty_shell.unwrap();
        assert_eq!(
            kernels("fixtures/formats/shells.fatbin", is_shell),
            [
                "compute_80: prints returns traps",
                "compute_90: ",
                "sm_80: prints returns traps",
                "sm_90: "
            ]
        );
        assert_eq!(
            kernels("fixtures/formats/shells.hipfb", is_shell),
            ["gfx1100: returns traps", "gfx90a: "]
        );
    }

    #[test]
    fn only_the_kernel_with_the_hidden_argument_needs_a_hostcall_buffer() {
        assert_eq!(
            kernels("fixtures/formats/shells.hipfb", |kernel| kernel
                .needs_hostcall),
            ["gfx1100: prints", "gfx90a: prints"]
        );
    }
}
