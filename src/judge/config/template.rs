//! The commented config that `kcheck init` writes.

use std::fmt::{self, Write};

use toml::Value;

use super::VERSION;
use crate::base::wording::list;

const MAX_PRODUCTS: usize = 4;
const WIDTH: usize = 100;

#[derive(Default)]
pub struct Template {
    /// What all packages promise, if they agree.
    pub shared: Option<Promise>,
    pub entries: Vec<Entry>,
    pub denies_warnings: bool,
    /// Write the tables below `[tool.kcheck]`.
    pub is_for_pyproject: bool,
}

/// What the packages that `name` matches promise.
pub struct Entry {
    pub name: String,
    pub promise: Promise,
}

/// The GPUs and runtimes that a package is to keep.
#[derive(Default, Clone, PartialEq)]
pub struct Promise {
    pub gpus: Vec<ListedGpu>,
    /// GPUs that the package has some code for, and that would fail the gate today.
    pub left_out: Vec<String>,
    /// As `--runtime` names them.
    pub runtimes: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct ListedGpu {
    pub name: String,
    pub products: &'static [&'static str],
    /// How the GPU is served, unless it has machine code of its own.
    pub remark: Option<&'static str>,
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let prefix = if self.is_for_pyproject {
            writeln!(out, "[tool.kcheck]")?;
            "tool.kcheck."
        } else {
            ""
        };

        writeln!(
            out,
            "# 'kcheck check' fails unless the build supports what is listed here."
        )?;
        writeln!(out, "version = {VERSION}\n")?;
        writeln!(out, "# Fail unless all code was read and judged for a GPU.")?;
        writeln!(out, "strict = true")?;
        if let Some(promise) = &self.shared {
            writeln!(out)?;
            write_promise(out, promise)?;
        }

        if !self.entries.is_empty() {
            writeln!(out, "\n# The first entry that names a package counts.")?;
        }
        for (index, entry) in self.entries.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(out, "{gap}[[{prefix}packages]]")?;
            writeln!(out, "name = {}", Value::from(entry.name.as_str()))?;
            write_promise(out, &entry.promise)?;
        }

        writeln!(out, "\n[{prefix}rules]")?;
        if self.denies_warnings {
            writeln!(out, "warnings = \"error\"")?;
        } else {
            writeln!(
                out,
                "# Turn this on once today's warnings are fixed or accepted."
            )?;
            writeln!(out, "# warnings = \"error\"")?;
        }

        writeln!(out, "\n# To accept a finding, say which one and why:")?;
        writeln!(out, "# [[{prefix}exceptions]]")?;
        writeln!(out, "# rule = \"partial-coverage\"")?;
        writeln!(out, "# name = \"mfma_gemm*\"")?;
        writeln!(
            out,
            "# reason = \"chosen at run time, only on GPUs that have it\""
        )
    }
}

fn write_promise(out: &mut impl Write, promise: &Promise) -> fmt::Result {
    writeln!(
        out,
        "# The GPUs that must keep working. Delete those that you do not support."
    )?;
    writeln!(out, "gpus = [")?;
    let longest_name = promise.gpus.iter().map(|gpu| gpu.name.len()).max();
    // An item is a name with two quotes and a comma.
    let width = longest_name.unwrap_or(0) + 3;
    for gpu in &promise.gpus {
        let item = format!("{},", Value::from(gpu.name.as_str()));
        let line = format!("    {item:width$}  {}", gpu.comment());
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out, "]")?;

    if !promise.left_out.is_empty() {
        let gpus = promise.left_out.join(", ");
        let text = format!("These have some code, and would fail today: {gpus}.");
        for line in textwrap::wrap(&text, WIDTH - "# ".len()) {
            writeln!(out, "# {line}")?;
        }
    }

    let runtime = match &promise.runtimes[..] {
        [] => return Ok(()),
        [one] => Value::from(one.as_str()),
        several => Value::from(several.to_vec()),
    };
    writeln!(
        out,
        "# The oldest runtime that loads the code on all of these GPUs."
    )?;
    writeln!(out, "runtime = {runtime}")
}

impl ListedGpu {
    fn comment(&self) -> String {
        let products = list(self.products, MAX_PRODUCTS);
        match self.remark {
            None if products.is_empty() => String::new(),
            None => format!("# {products}"),
            Some(remark) => format!("# ({remark}) {products}"),
        }
    }
}
