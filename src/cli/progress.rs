//! A progress bar on a terminal, for work that takes long enough to want one.

use std::sync::Once;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::scan::Progress;

/// Work that ends sooner than this gets no bar.
const QUIET_TIME: Duration = Duration::from_millis(300);

pub struct Bar {
    bar: ProgressBar,
    start: Instant,
    shown: Once,
}

impl Bar {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
            .expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
        Self {
            bar: bar
                .with_style(style)
                .with_message(activity)
                .with_finish(ProgressFinish::AndClear),
            start: Instant::now(),
            shown: Once::new(),
        }
    }
}

impl Progress for Bar {
    fn add_work(&self, amount: u64) {
        self.bar.inc_length(amount);
    }

    fn advance(&self, amount: u64) {
        if !self.shown.is_completed() && self.start.elapsed() > QUIET_TIME {
            self.shown
                .call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(amount);
    }
}
