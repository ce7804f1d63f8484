//! Hands libFuzzer's inputs to the target that `TENON_FUZZ` names.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<tenon_fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("TENON_FUZZ").unwrap_or_default();
    tenon_fuzz::target(&name).expect("TENON_FUZZ names a target")
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));
