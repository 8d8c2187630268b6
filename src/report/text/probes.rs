//! What `doctor` has seen each library do.

use crate::base::wording::count;
use crate::model::{Probe, ProbeStep};
use crate::report::table::{Column, Table};

/// A row for each library.
pub fn table(probes: &[Probe]) -> Table {
    let titles = ["result", "tried", "it", "library"];
    let mut table = Table::new(titles.map(|title| (title, Column::Text)));

    let mut seen = Vec::new();
    for first in probes {
        if seen.contains(&&first.library) {
            continue;
        }
        seen.push(&first.library);

        let own = Vec::from_iter(probes.iter().filter(|it| it.library == first.library));
        let failed = own.iter().find(|it| it.failure().is_some());
        let worst = failed.or_else(|| own.iter().find(|it| !it.has_worked()));
        // Vulkan's version goes on to tell of a layer.
        let version = first.version.as_deref().and_then(|it| it.split(' ').next());
        table.rows.push(vec![
            worst.unwrap_or(&first).result.name().into(),
            format!("{} {}", first.name, version.unwrap_or_default())
                .trim_end()
                .into(),
            what_worked(&own),
            first.library.display().to_string(),
        ]);
    }
    table
}

fn what_worked(probes: &[&Probe]) -> String {
    let times = |step| {
        let worked = probes.iter().filter(|it| it.has_worked());
        worked.filter(|it| it.step == step).count()
    };
    match [ProbeStep::Start, ProbeStep::Load, ProbeStep::Compile].map(times) {
        [0, 0, 0] => String::new(),
        [_, 0, 0] => "starts".into(),
        [_, 0, gpus] => format!("compiles for {}", count(gpus, "GPU")),
        [_, gpus, _] => format!("loads on {}", count(gpus, "GPU")),
    }
}
