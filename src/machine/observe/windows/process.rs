//! The files of one process, and which of them brought in which.

use std::path::Path;

use crate::base::facts::{dlls, runtime_files};
use crate::base::linker::Binary;
use crate::base::os::TracedProcess;
use crate::base::path::SlashPath;
use crate::machine::observe::file_name;
use crate::model::{ObservedFile, ObservedProcess};

pub struct Process<'a> {
    pub trace: &'a TracedProcess,
    /// The executable, and the DLLs that may have the program's code or its runtime.
    pub files: Vec<MappedFile<'a>>,
}

pub struct MappedFile<'a> {
    pub path: &'a Path,
    pub binary: Binary,
}

impl<'a> Process<'a> {
    pub fn of(trace: &'a TracedProcess) -> Option<Self> {
        let (executable, libraries) = trace.files.split_first()?;
        let libraries = libraries.iter().filter(|path| is_of_interest(path));
        let files = [executable].into_iter().chain(libraries);
        let files = files.map(|path| MappedFile {
            path,
            binary: Binary::open(path).unwrap_or_default(),
        });
        Some(Self {
            trace,
            files: files.collect(),
        })
    }

    /// The file that it got for a DLL's name, which may lack its ending.
    pub fn mapped(&self, name: &str) -> Option<&'a Path> {
        let names = [name.to_lowercase(), format!("{}.dll", name.to_lowercase())];
        let mut files = self.trace.files.iter().map(AsRef::as_ref);
        files.find(|path| names.contains(&file_name(path).to_lowercase()))
    }

    /// Windows does not say who asked for a DLL. It is taken to be the first file that imports it.
    pub fn observed(&self) -> ObservedProcess {
        let mut files = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let name = file_name(file.path);
            let importer = self.files[..index].iter().position(|earlier| {
                let mut imports = earlier.binary.needed.iter();
                imports.any(|import| import.eq_ignore_ascii_case(&name))
            });
            files.push(ObservedFile {
                path: file.path.into(),
                loaded_by: importer.or((index > 0).then_some(0)),
                is_opened_at_run_time: index > 0 && importer.is_none(),
            });
        }
        ObservedProcess { files }
    }
}

pub fn has_runtime(process: &ObservedProcess) -> bool {
    let mut names = process.files.iter().map(|file| file_name(&file.path));
    names.any(|name| runtime_files::is_runtime_part(&name))
}

/// The Windows folder has the system's DLLs and the drivers', whose GPU code is their own affair.
fn is_of_interest(path: &Path) -> bool {
    let folded = |path: &Path| SlashPath::new(path).to_string().to_lowercase();
    let windows = std::env::var_os("SystemRoot").unwrap_or_default();
    let is_below = |name| folded(path).starts_with(&folded(&Path::new(&windows).join(name)));

    let name = file_name(path);
    let is_the_systems = ["System32/", "SysWOW64/", "WinSxS/"]
        .into_iter()
        .any(is_below);
    runtime_files::is_runtime_part(&name) || !is_the_systems && !dlls::comes_with_windows(&name)
}
