//! Builds the recorder: the library that `kcheck run` preloads into a program.

use std::env;
use std::fs;
use std::path::Path;

const SOURCES: &str = "src/machine/observe/linux/recorder";

fn main() {
    println!("cargo::rerun-if-changed={SOURCES}");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }

    let entries = fs::read_dir(SOURCES).expect("the recorder's sources are there");
    let mut sources = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    sources.retain(|path| path.extension() == Some("c".as_ref()));
    sources.sort();

    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let mut compiler = cc::Build::new().debug(false).get_compiler().to_command();
    // These follow the user's CFLAGS, since the recorder needs its tail calls, and must depend on
    // nothing but an old libc.
    let flags = fs::read_to_string(format!("{SOURCES}/compile_flags.txt"));
    compiler.args(flags.expect("the flags are beside the sources").lines());
    compiler.args(["-shared", "-Wl,-z,now", "-s"]).args(sources);
    compiler
        .arg("-o")
        .arg(Path::new(&folder).join("recorder.so"));
    let status = compiler.status().expect("a C compiler is installed");
    assert!(status.success(), "{compiler:?} has failed");
}
