//! What is known about each method beyond its code, and the macro that derives both the
//! `#[rpc]` trait and that table from one declaration.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

pub type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

pub struct Method {
    pub name: &'static str,
    pub doc: &'static str,
    pub kind: Kind,
    pub params: &'static [Param],
    pub result: SchemaOf,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// Answered in the order of a connection's lines.
    Quick,
    /// May take as long as a run does, so later lines overtake it.
    Slow,
    Subscribe {
        notification: &'static str,
        item: SchemaOf,
    },
    Unsubscribe,
}

pub struct Param {
    pub name: &'static str,
    pub doc: &'static str,
    pub schema: SchemaOf,
    /// Whether a JSON text is a value of this parameter's type.
    pub check: fn(&str) -> serde_json::Result<()>,
}

impl Param {
    pub const fn new<T: JsonSchema + DeserializeOwned>(
        name: &'static str,
        doc: &'static str,
    ) -> Self {
        let check = |json: &str| serde_json::from_str::<T>(json).map(drop);
        Self { name, doc, schema: SchemaGenerator::subschema_for::<T>, check }
    }

    pub fn is_required(&self) -> bool {
        (self.check)("null").is_err()
    }
}

macro_rules! methods {
    (
        // `#[rpc]` and `self` come from the caller, since hygiene would hide one from the other.
        $hash:tt $rpc:tt
        calls {$(
            $(#[doc = $doc:tt])*
            $kind:ident $name:tt
            fn $call:ident(&$self:ident $(, $(#[doc = $about:tt])* $param:ident: $type:ty)*)
                -> $result:ty;
        )*}
        subscriptions {$(
            $(#[doc = $s_doc:tt])*
            $subscribe:literal sends $notification:tt until $unsubscribe:tt
            fn $stream:ident(&$s_self:ident $(, $(#[doc = $s_about:tt])* $s_param:ident: $s_type:ty)*)
                -> $item:ty;
        )*}
    ) => {
        $hash $rpc
        pub trait Api {
            $(
                $(#[doc = $doc])*
                #[method(name = $name, param_kind = map)]
                async fn $call(&$self, $($param: $type),*) -> Result<$result, $crate::Error>;
            )*
            $(
                $(#[doc = $s_doc])*
                #[subscription(
                    name = $subscribe => $notification,
                    unsubscribe = $unsubscribe,
                    item = $item,
                    param_kind = map
                )]
                async fn $stream(&$s_self, $($s_param: $s_type),*);
            )*
        }

        pub static METHODS: &[Method] = &[
            $(Method {
                name: $name,
                doc: concat!($($doc),*),
                kind: Kind::$kind,
                params: &[$(Param::new::<$type>(stringify!($param), concat!($($about),*))),*],
                result: SchemaGenerator::subschema_for::<$result>,
            },)*
            $(Method {
                name: $subscribe,
                doc: concat!($($s_doc),*),
                kind: Kind::Subscribe {
                    notification: $notification,
                    item: SchemaGenerator::subschema_for::<$item>,
                },
                params: &[$(Param::new::<$s_type>(stringify!($s_param), concat!($($s_about),*))),*],
                result: SchemaGenerator::subschema_for::<String>,
            }, Method {
                name: $unsubscribe,
                doc: concat!("Ends what `", $subscribe, "` began; false if there was nothing to end."),
                kind: Kind::Unsubscribe,
                params: &[Param::new::<String>("subscription", "The subscription's name.")],
                result: SchemaGenerator::subschema_for::<bool>,
            },)*
        ];
    };
}

pub(super) use methods;
