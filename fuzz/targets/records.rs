#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| drop(kcheck::fuzz::records(data)));
