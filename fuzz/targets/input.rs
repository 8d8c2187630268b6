#![no_main]

use std::sync::LazyLock;

/// Side files are known by their names.
static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_FILE_NAME").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|data: &[u8]| kcheck::fuzz::input(&NAME, data));
