//! The engine as JSON-RPC methods, apart from any transport. The Unix socket and the web board
//! both serve a [`Dispatcher`].

mod dispatch;
mod http;
mod methods;
mod request;

pub use dispatch::{Answer, Dispatcher, Feed, Session, refusal};
pub use http::route;
pub use methods::dispatcher;
pub use request::{Message, too_long};
