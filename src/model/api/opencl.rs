//! OpenCL, which takes the same code as Level Zero and runs it on any vendor's device.

use super::{Api, Symptoms, level_zero};

pub const API: Api = Api {
    name: "opencl",
    vendor: None,
    library_names: &["libOpenCL.so.1", "libOpenCL.so"],
    drives: |_| true,
    symptoms: Symptoms {
        no_code: "as error -42 (invalid binary) when the program is created",
        runtime_too_old: "as error -11 (build program failure)",
        undefined_symbol: "as error -11 (build program failure)",
        missing_symbol: "as error -46 (invalid kernel name)",
        over_limit: |_| "as error -5 (out of resources) or -11 (build program failure)",
    },
    ..level_zero::API
};
