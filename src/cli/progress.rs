//! A progress bar on a terminal, for work that takes long enough to want one.

use std::fmt::Write;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::base::names::shorten::cut_start;
use crate::base::wording::printable;
use crate::scan::Progress;

/// Work that ends sooner than this gets no bar.
const QUIET_TIME: Duration = Duration::from_millis(300);
/// A step that has taken this long is named.
const SLOW_STEP: Duration = Duration::from_secs(1);
const MAX_STEP_WIDTH: usize = 48;

/// The steps under way, the oldest first.
type Steps = Arc<Mutex<Vec<(String, Instant)>>>;

pub struct Bar {
    bar: ProgressBar,
    steps: Steps,
}

impl Bar {
    pub fn new(activity: &'static str) -> Self {
        let steps = Steps::default();
        let shared = Arc::clone(&steps);
        let style = ProgressStyle::with_template("{msg}{slow} {wide_bar} {percent:>3}%")
            .expect("the template is valid")
            .with_key("slow", move |_: &ProgressState, out: &mut dyn Write| {
                let _ = out.write_str(&slow_step(&shared).unwrap_or_default());
            });
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
            .with_style(style)
            .with_message(activity);

        // A timer shows it, since no progress is reported during a slow step.
        if std::io::stderr().is_terminal() {
            let bar = bar.clone();
            let _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(QUIET_TIME);
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while !bar.is_finished() {
                    bar.tick();
                    std::thread::sleep(QUIET_TIME);
                }
            });
        }
        Self { bar, steps }
    }
}

fn slow_step(steps: &Steps) -> Option<String> {
    let steps = steps.lock().ok()?;
    let (name, start) = steps.first()?;
    let name = cut_start(&printable(name), MAX_STEP_WIDTH);
    let time = start.elapsed();
    (time >= SLOW_STEP).then(|| format!(" {name} for {} s", time.as_secs()))
}

impl Progress for Bar {
    fn add_work(&self, amount: u64) {
        self.bar.inc_length(amount);
    }

    fn advance(&self, amount: u64) {
        self.bar.inc(amount);
    }

    fn begin(&self, step: &str) {
        let mut steps = self.steps.lock().expect("no panic under the lock");
        steps.push((step.into(), Instant::now()));
    }

    fn end(&self, step: &str) {
        let mut steps = self.steps.lock().expect("no panic under the lock");
        if let Some(index) = steps.iter().position(|(name, _)| name == step) {
            steps.remove(index);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
