//! Packages that kcheck recognises and cannot open. Silence would let their code pass unread.

use super::Container;
use crate::base::bytes::{HEAD_SIZE, Parsed, contains, head_of, is_zeros, unsupported};

pub const CONTAINER: Container = Container {
    name: "archive",
    sniff: |data| kind(data).is_some(),
    children: |data, _| refuse(kind(data)),
};

/// The offset of a magic number, the number, and what it marks.
const KINDS: &[(usize, &[u8], &str)] = &[
    (0, b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    (0, b"Rar!\x1a\x07", "a RAR archive"),
    (0, b"MSCF\0\0\0\0", "a cabinet file"),
    (0, b"MSWIM\0\0\0", "a Windows image"),
    (0, b"hsqs", "a SquashFS image"),
    (0, b"LZIP\x01", "an lzip file"),
    (0, b"\x89LZO\0", "an lzop file"),
    (0, b"\x04\x22\x4d\x18", "an LZ4 file"),
    (0, b"\x1f\x9d\x90", "a file from compress(1)"),
    (0, b"xar!\0", "a xar archive"),
    (0, b"flatpak\0\x01\0\x89\xe5", "a Flatpak bundle"),
    (0, b"QFI\xfb\0", "a QEMU disk image"),
    (0, b"KDMV\x01\0\0\0", "a VMware disk image"),
    (0, b"KDMV\x03\0\0\0", "a VMware disk image"),
    (0, b"vhdxfile", "a Hyper-V disk image"),
    (8, b"nix-archive-1\0", "a Nix archive"),
    (32, b"SIF_MAGIC\0", "a SIF container image"),
    (1024, b"\xe2\xe1\xf5\xe0", "an EROFS image"),
    (32769, b"CD001\x01", "an ISO image"),
    (32769, b"BEA01\x01", "a UDF disc image"),
];

/// Windows Installer's packages share their first bytes with old Office documents.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
const MSI_CLASS: &[u8] = b"\x84\x10\x0c\0\0\0\0\0\xc0\0\0\0\0\0\0\x46";
/// The script of an installer, with its licence, is no longer than this.
const MAX_SCRIPT_SIZE: usize = 1 << 20;

/// What installers put behind the sections of a program.
const PAYLOADS: &[(&[u8], &str)] = &[
    (b"NullsoftInst", "an NSIS installer"),
    (b"zlb\x1a", "an Inno Setup installer"),
    (b"idska32\x1a", "an Inno Setup installer"),
    (b"InstallShield\0", "an InstallShield installer"),
    (b"ISSetupStream\0", "an InstallShield installer"),
    (b"!@Install@!UTF-8!", "a self-extracting archive"),
    (b"7z\xbc\xaf\x27\x1c", "a self-extracting archive"),
    (b"Rar!\x1a\x07", "a self-extracting archive"),
    (b"MSCF\0\0\0\0", "a self-extracting archive"),
    (b"PK\x03\x04", "a self-extracting archive"),
];
/// How far behind the sections such a payload starts at most.
const MAX_PAYLOAD_OFFSET: usize = 64;
const PYINSTALLER_COOKIE: &[u8] = b"MEI\x0c\x0b\x0a\x0b\x0e";
/// The cookie is followed by section headers or a signature at most.
const MAX_COOKIE_DISTANCE: usize = 16 << 10;

/// Whether a file that starts like this has to be seen whole to tell if it is such a package.
pub fn may_be_closed(head: &[u8]) -> bool {
    is_shell_script(head) || head.starts_with(COMPOUND_FILE)
}

/// An ISO image starts with zeros or a boot sector, and has its magic number far behind them.
pub fn may_be_disk_image(head: &[u8]) -> bool {
    head.len() == HEAD_SIZE && (is_zeros(head) || head[510..512] == [0x55, 0xaa])
}

/// Fails for a program that carries a package. `end` is where its own sections end.
pub(super) fn expect_no_payload(program: &[u8], end: usize) -> Parsed<()> {
    let behind = program.get(end..).unwrap_or_default();
    let start = &behind[..behind.len().min(MAX_PAYLOAD_OFFSET)];
    let last_bytes = &program[program.len().saturating_sub(MAX_COOKIE_DISTANCE)..];

    if matches!(program.get(8..11), Some(b"AI\x01" | b"AI\x02")) {
        refuse(Some("an AppImage"))
    } else if contains(last_bytes, PYINSTALLER_COOKIE) && program.len() > 1 << 20 {
        refuse(Some("a program that PyInstaller has packed"))
    } else {
        let payload = PAYLOADS.iter().find(|(magic, _)| contains(start, magic));
        refuse(payload.map(|(_, kind)| *kind))
    }
}

fn refuse(kind: Option<&str>) -> Parsed<()> {
    match kind {
        Some(kind) => unsupported(format!("{kind}; unpack it first")),
        None => Ok(()),
    }
}

fn kind(data: &[u8]) -> Option<&'static str> {
    let is_at = |offset: usize, magic| {
        data.get(offset..)
            .is_some_and(|rest| rest.starts_with(magic))
    };
    if let Some((_, _, kind)) = KINDS
        .iter()
        .find(|(offset, magic, _)| is_at(*offset, magic))
    {
        // Some of the magic numbers are letters, with which a text may start too.
        let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        return (!head_of(data).iter().all(is_text)).then_some(kind);
    }

    if is_at(0, b"\x5d\0\0") && is_at(5, &[0xff; 8]) {
        Some("an LZMA file")
    } else if is_at(0, b"070707") && head_of(data).contains(&0) {
        Some("a cpio archive of the old form")
    } else if is_at(0, COMPOUND_FILE) && contains(data, MSI_CLASS) {
        Some("a Windows Installer package")
    } else if is_shell_script(data) && has_payload(data) {
        Some("a self-extracting script")
    } else {
        None
    }
}

fn is_shell_script(data: &[u8]) -> bool {
    if !data.starts_with(b"#!") {
        return false;
    }
    let mut lines = head_of(data).split(|&byte| byte == b'\n');
    let first_line = lines.next().unwrap_or_default();
    let mut words = first_line.split(|byte| b" /\r".contains(byte));
    words.any(|word| matches!(word, b"sh" | b"bash" | b"dash"))
}

/// Whether a line of the script is the start of an archive or a program.
fn has_payload(script: &[u8]) -> bool {
    let start = &script[..script.len().min(MAX_SCRIPT_SIZE)];
    let Some(first_zero) = memchr::memchr(0, start) else {
        return false;
    };
    // Every such format has a zero in its header, though a line end may come before that.
    let mut line_ends = memchr::memrchr_iter(b'\n', &start[..first_zero]).take(8);
    line_ends.any(|end| {
        let head = head_of(&script[end + 1..]);
        !head.starts_with(b"#!") && super::recognise(head).is_some()
    })
}
