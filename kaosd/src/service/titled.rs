//! `journalctl` shows an entry's message and none of its fields, so the message names the task too.

use std::fmt::Debug;

use tracing::field::{Field, Value};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

/// Hands each event to a layer, with its field `task` at the start of its message.
pub struct Titled<L>(pub L);

impl<S: Subscriber, L: Layer<S>> Layer<S> for Titled<L> {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        self.0.on_new_span(attributes, id, context);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        self.0.on_record(id, values, context);
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let (mut task, mut message, mut others) = (None, None, String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "task" => task = Some((field.clone(), super::logging::unquoted(value))),
            "message" => message = Some((field.clone(), format!("{value:?}"))),
            name => others += &format!(" {name}={value:?}"),
        });
        let Some((task, message)) = task.zip(message) else {
            return self.0.on_event(event, context);
        };
        let text = format!("{} {}{others}", task.1, message.1);
        let values: [(_, Option<&dyn Value>); 2] =
            [(&task.0, Some(&task.1)), (&message.0, Some(&text))];
        let values = event.metadata().fields().value_set(&values);
        self.0.on_event(&Event::new(event.metadata(), &values), context);
    }
}
