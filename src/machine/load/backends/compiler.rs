//! hipRTC and NVRTC, whose functions differ in little but the start of their names.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

use super::{Handle, Result, function, text_at, text_in};
use crate::base::os::{Binding, Library};
use crate::machine::load::protocol::Error;

/// The call of `sinf` needs the compiler's device library.
const SOURCE: &CStr = c"extern \"C\" __global__ void probe(float *x) { *x = sinf(*x); }";

/// `hiprtcResult` or `nvrtcResult`
type Status = c_int;
type Texts = *const *const c_char;
type Create =
    unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> Status;
type Compile = unsafe extern "C" fn(Handle, c_int, Texts) -> Status;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> Status;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> Status;
type GetErrorString = unsafe extern "C" fn(Status) -> *const c_char;

struct Compiler {
    library: Library,
    /// What the names of its functions start with.
    prefix: &'static str,
}

/// The machine code of a small kernel for `target`. The compiler's log is printed.
pub fn compile(path: &Path, target: &str) -> Result<Vec<u8>> {
    let (prefix, option, product) = if target.starts_with("gfx") {
        ("hiprtc", "--offload-arch", "Code")
    } else {
        ("nvrtc", "--gpu-architecture", "CUBIN")
    };
    open_built_ins(path, prefix);
    let library = Library::open(path.as_os_str(), Binding::Linked).map_err(Error::Refused)?;
    let compiler = Compiler { library, prefix };

    let option = CString::new(format!("{option}={target}")).unwrap_or_default();
    let mut program = null_mut();
    // SAFETY: the types are those of both headers, and each pointer is to a C string or an answer.
    unsafe {
        let create: Create = compiler.function("CreateProgram")?;
        let compile: Compile = compiler.function("CompileProgram")?;
        compiler.check(create(
            &mut program,
            SOURCE.as_ptr(),
            c"probe.cu".as_ptr(),
            0,
            null(),
            null(),
        ))?;

        let status = compile(program, 1, &option.as_ptr());
        eprintln!(
            "{}",
            text_in(&compiler.bytes(program, "ProgramLog").unwrap_or_default())
        );
        compiler.check(status)?;
        compiler.bytes(program, product)
    }
}

/// A compiler opens its built-ins by name. In a wheel, the package that uses it opens them first.
fn open_built_ins(compiler: &Path, prefix: &str) {
    let start = format!("lib{prefix}-builtins.so");
    let siblings = compiler.parent().and_then(|folder| folder.read_dir().ok());
    for entry in siblings.into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&start) {
            let _ = Library::open(entry.path().as_os_str(), Binding::Local);
        }
    }
}

impl Compiler {
    /// # Safety
    /// `F` is the type of a pointer to that function.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        let name = format!("{}{name}", self.prefix);
        // SAFETY: the caller vouches for the type.
        unsafe { function(&self.library, &name) }
            .ok_or_else(|| Error::unsupported(format!("the library has no {name}")))
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and returns a static C string.
        let name = unsafe { text_at(self.function::<GetErrorString>("GetErrorString")?(status)) };
        Err(Error::with_code(name, status))
    }

    /// # Safety
    /// `program` is one of this compiler's.
    unsafe fn bytes(&self, program: Handle, what: &str) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the buffer has the size that the first call asks for, and room for a NUL.
        unsafe {
            self.check(self.function::<GetSize>(&format!("Get{what}Size"))?(
                program, &mut size,
            ))?;
            let mut bytes = vec![0; size + 1];
            self.check(self.function::<GetBytes>(&format!("Get{what}"))?(
                program,
                bytes.as_mut_ptr(),
            ))?;
            bytes.truncate(size);
            Ok(bytes)
        }
    }
}
