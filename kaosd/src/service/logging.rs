//! Where the daemon's log goes.
//!
//! In the journal every field gets the prefix `KAOS_`, so `journalctl KAOS_TASK=T03` finds the
//! events that have a field `task`, or lie in a span that has. Elsewhere an event is a line such as
//! `14:02:11 T03 warning: the check failed`.

use std::fmt::{self, Debug, Write};
use std::io::{self, IsTerminal};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_journald::{Priority, PriorityMappings};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields, MakeWriter};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, Registry};

use super::{harmless, recent};

/// Logs to the journal if standard error leads there, else to standard error. `KAOS_LOG=debug`
/// or `warn` sets the level.
pub fn init_logging() {
    let level = std::env::var("KAOS_LOG").ok().filter(|name| !name.is_empty());
    let level = level.and_then(|name| name.parse().ok()).unwrap_or(LevelFilter::INFO);
    let filter =
        Targets::new().with_target("kaosd", level).with_default(level.min(LevelFilter::WARN));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let form = if colour { Line::Coloured } else { Line::Plain };
    let layer = journal().map_or_else(|| lines(io::stderr, form).boxed(), Layer::boxed);
    let layers = vec![layer, lines(io::sink, Line::Remembered).boxed()];
    _ = tracing_subscriber::registry().with(layers).with(filter).try_init();
}

fn journal() -> Option<impl Layer<Registry>> {
    // A terminal that a service started inherits the variable, but not the stream.
    let stderr = rustix::fs::fstat(io::stderr()).ok()?;
    let stream = format!("{}:{}", stderr.st_dev, stderr.st_ino);
    std::env::var("JOURNAL_STREAM").ok().filter(|named| *named == stream)?;
    let priorities = PriorityMappings {
        info: Priority::Informational,
        debug: Priority::Debug,
        ..PriorityMappings::new()
    };
    let layer = tracing_journald::layer().ok()?.with_priority_mappings(priorities);
    let layer = layer.with_field_prefix(Some("KAOS".into()));
    Some(super::titled::Titled(layer.with_syslog_identifier("kaosd".into())))
}

fn lines<W>(writer: W, form: Line) -> impl Layer<Registry> + Send + Sync
where
    W: for<'a> MakeWriter<'a> + Send + Sync + 'static,
{
    let task_of_span = debug_fn(|out, field, value| match field.name() {
        "task" => out.write_str(&unquoted(value)),
        _ => Ok(()),
    });
    (tracing_subscriber::fmt::layer().with_writer(writer))
        // It would panic over a standard error that has gone away.
        .log_internal_errors(false)
        .fmt_fields(task_of_span)
        .event_format(form)
}

pub(super) fn unquoted(value: &dyn Debug) -> String {
    harmless(format!("{value:?}").trim_matches('"'))
}

#[derive(PartialEq, Eq)]
enum Line {
    Plain,
    Coloured,
    /// Kept in [`recent`], and not written.
    Remembered,
}

impl Line {
    fn write_part(&self, out: &mut Writer, style: u8, text: &str) -> fmt::Result {
        match text {
            "" => Ok(()),
            _ if *self == Self::Coloured => write!(out, "\x1b[{style}m{text}\x1b[0m "),
            _ => write!(out, "{text} "),
        }
    }
}

impl<S, N> FormatEvent<S, N> for Line
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut out: Writer,
        event: &Event,
    ) -> fmt::Result {
        let (mut task, mut message, mut others) = (None, String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "task" => task = Some(unquoted(value)),
            "message" => message = format!("{value:?}"),
            name => _ = write!(others, " {name}={}", unquoted(value)),
        });
        let task = task.or_else(|| {
            context.event_scope()?.find_map(|span| {
                let fields = span.extensions().get::<FormattedFields<N>>()?.fields.clone();
                Some(fields).filter(|task| !task.is_empty())
            })
        });
        if *self == Self::Remembered {
            let lines: Vec<_> = message.lines().map(harmless).collect();
            recent::add(
                *event.metadata().level() <= Level::WARN,
                task,
                &(lines.join("\n") + &others),
            );
            return Ok(());
        }
        let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
        self.write_part(&mut out, 2, &now.strftime("%H:%M:%S").to_string())?;
        self.write_part(&mut out, 1, &task.unwrap_or_default())?;
        match *event.metadata().level() {
            Level::ERROR => self.write_part(&mut out, 31, "error:")?,
            Level::WARN => self.write_part(&mut out, 33, "warning:")?,
            _ => {}
        }
        // Indented, a further line cannot pass for an event of its own.
        let message = message.lines().map(harmless).collect::<Vec<_>>().join("\n         ");
        writeln!(out, "{message}{others}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without the time.
    fn logged(events: impl FnOnce()) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        let subscriber =
            tracing_subscriber::registry().with(lines(file.reopen().unwrap(), Line::Plain));
        tracing::subscriber::with_default(subscriber, events);
        std::fs::read_to_string(file).unwrap().split_once(' ').unwrap().1.to_owned()
    }

    #[test]
    fn a_line_names_the_task_of_its_event_or_its_span() {
        assert_eq!(
            logged(|| tracing::warn!(task = "T03", n = 2, "failed")),
            "T03 warning: failed n=2\n"
        );
        let in_spans = || {
            let _run = tracing::info_span!("run", task = "T04").entered();
            tracing::info_span!("check", slot = 1).in_scope(|| tracing::info!("passed"));
        };
        assert_eq!(logged(in_spans), "T04 passed\n");
    }

    #[test]
    fn a_title_cannot_drive_the_terminal_or_forge_a_line() {
        let title = "a\x1b[2Jb\u{202e}\n12:00:00 done";
        let line = logged(|| tracing::info!("{title}"));
        assert_eq!(line, "a\\u{1b}[2Jb\\u{202e}\n         12:00:00 done\n");
    }
}
