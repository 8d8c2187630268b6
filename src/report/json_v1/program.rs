//! What `run` saw of a program.

use serde::Serialize;

use crate::model::{self, Ending, Execution, Failure, Inventory};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Program<'a> {
    /// In a bug report, only the program's name.
    command: &'a str,
    /// Its exit status, unless a signal ended it.
    status: Option<i32>,
    signal: Option<String>,
    /// False if kcheck could not get into any of its processes.
    observed: bool,
    /// The APIs and compilers that it called.
    apis: &'a [&'static str],
    /// How many different modules it loaded.
    modules: usize,
    /// How many different kernels it launched.
    kernels: usize,
    /// Each different call that failed, in order.
    failed_calls: Vec<FailedCall<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FailedCall<'a> {
    api: &'static str,
    function: &'a str,
    /// One of `start`, `compile`, `load`, `kernel`, `symbol`, `setup` and `launch`.
    step: &'static str,
    /// `status`, or `crash` or `hang` if it did not return.
    failure: &'static str,
    status: Option<i64>,
    status_name: Option<&'static str>,
    /// The file name of the library or program that made it.
    caller: Option<&'a str>,
    /// Where its code is.
    location: Option<String>,
    /// The mangled name of its kernel or variable.
    symbol: Option<&'a str>,
    grid: Option<[u64; 3]>,
    block: Option<[u64; 3]>,
    dynamic_shared_memory: Option<u64>,
}

impl<'a> Program<'a> {
    pub fn of(execution: &'a Execution, inventory: &Inventory) -> Self {
        let (status, signal) = match execution.ending {
            Ending::Running => (None, None),
            Ending::Status(status) => (Some(status), None),
            Ending::Signal(signal) => (None, Some(signal.to_string())),
        };
        let calls = execution.failed_calls.iter();
        Self {
            command: &execution.command,
            status,
            signal,
            observed: execution.was_observed,
            apis: &execution.apis,
            modules: execution.loaded_modules,
            kernels: execution.launched_kernels,
            failed_calls: calls.map(|call| FailedCall::of(call, inventory)).collect(),
        }
    }
}

impl<'a> FailedCall<'a> {
    fn of(call: &'a model::FailedCall, inventory: &Inventory) -> Self {
        Self {
            api: call.api,
            function: &call.function,
            step: call.step.id(),
            failure: match call.failure {
                Failure::Status(_) => "status",
                Failure::Crash => "crash",
                Failure::Hang => "hang",
            },
            status: call.status(),
            status_name: call.status_name(),
            caller: call.caller.as_deref(),
            location: call.node().map(|node| inventory.location(node)),
            symbol: call.symbol.as_deref(),
            grid: call.launch.grid,
            block: call.launch.block,
            dynamic_shared_memory: call.launch.dynamic_shared_memory,
        }
    }
}
