//! The `.ze_info` section, which describes a zebin's kernels in YAML.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::model::{Argument, ArgumentKind, KernelDetail, Resources};

const POINTER_SIZE: u32 = 8;

#[derive(Deserialize)]
pub struct Info {
    #[serde(default)]
    pub kernels: Vec<KernelInfo>,
    /// The variables that the host can look up, and by which names.
    #[serde(default)]
    pub global_host_access_table: Vec<HostAccess>,
}

#[derive(Deserialize)]
pub struct KernelInfo {
    pub name: String,
    #[serde(default)]
    execution_env: ExecutionEnvironment,
    #[serde(default)]
    payload_arguments: Vec<PayloadArgument>,
    #[serde(default)]
    per_thread_memory_buffers: Vec<MemoryBuffer>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct ExecutionEnvironment {
    simd_size: Option<u8>,
    grf_count: Option<u32>,
    slm_size: u32,
    has_stack_calls: bool,
    required_work_group_size: Vec<u32>,
}

#[derive(Deserialize)]
struct PayloadArgument {
    arg_type: String,
    #[serde(default)]
    size: u32,
    #[serde(default)]
    arg_index: u32,
}

#[derive(Deserialize)]
struct MemoryBuffer {
    size: u32,
}

#[derive(Deserialize)]
pub struct HostAccess {
    pub device_name: String,
    pub host_name: String,
}

impl KernelInfo {
    pub fn wave_size(&self) -> Option<u8> {
        self.execution_env.simd_size.filter(|&size| size != 0)
    }

    pub fn resources(&self) -> Resources {
        let buffers = self.per_thread_memory_buffers.iter();
        let sizes = buffers.map(|buffer| buffer.size);
        Resources {
            shared_memory: self.execution_env.slm_size,
            scratch: sizes.fold(0, u32::saturating_add),
            has_dynamic_stack: self.execution_env.has_stack_calls,
            ..Resources::default()
        }
    }

    /// The arguments that the source declares. One that is passed by value may come in pieces.
    pub fn arguments(&self) -> Arc<[Argument]> {
        let mut by_index = BTreeMap::<u32, Argument>::new();
        for payload in &self.payload_arguments {
            let kind = match payload.arg_type.as_str() {
                "arg_byvalue" => ArgumentKind::Value,
                "arg_bypointer" => ArgumentKind::Pointer,
                _ => continue,
            };

            let entry = by_index.entry(payload.arg_index);
            let argument = entry.or_insert(Argument {
                size: 0,
                kind,
                offset: None,
            });
            argument.size = match kind {
                ArgumentKind::Value => argument.size.saturating_add(payload.size),
                _ => POINTER_SIZE,
            };
        }
        by_index.into_values().collect()
    }

    /// The work-items of the workgroup that the kernel requires, if it requires one.
    pub fn workgroup_size(&self) -> Option<u32> {
        let dimensions = self.execution_env.required_work_group_size.iter();
        dimensions.copied().reduce(u32::saturating_mul)
    }

    pub fn detail(&self) -> KernelDetail {
        KernelDetail {
            arguments: Some(self.arguments()),
            registers: self.execution_env.grf_count,
            workgroup_size: self.workgroup_size(),
            ..KernelDetail::default()
        }
    }
}
