//! A route with who may use it and what it takes and gives. The access checks and the OpenAPI
//! description are both made from these, so no route can lack either.

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::handler::Handler;
use axum::http::{HeaderMap, Method};
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, Json};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::Failure;
use super::access::{Access, Need};

pub struct Route<S> {
    pub access: Access,
    pub need: Need,
    pub method: Method,
    pub path: String,
    pub summary: &'static str,
    pub describe: fn(&mut Operation),
    pub handler: MethodRouter<S>,
}

/// One route's part of the description, as it is being written.
pub struct Operation<'a> {
    pub json: Value,
    pub requests: &'a mut SchemaGenerator,
    pub replies: &'a mut SchemaGenerator,
}

/// A handler's argument or result.
pub trait RoutePart {
    fn describe(_: &mut Operation) {}
}

/// A handler whose arguments `T` and whose result can describe themselves.
pub trait Described<T> {
    fn describe(operation: &mut Operation);
}

impl Access {
    pub fn route<S, T, H>(
        self,
        need: Need,
        method: Method,
        path: impl Into<String>,
        summary: &'static str,
        handler: H,
    ) -> Route<S>
    where
        S: Clone + Send + Sync + 'static,
        T: 'static,
        H: Handler<T, S> + Described<T>,
    {
        let filter = MethodFilter::try_from(method.clone()).expect("a standard method");
        let path = path.into();
        let handler = on(filter, handler);
        Route { access: self, need, method, path, summary, describe: H::describe, handler }
    }
}

macro_rules! describe_handlers_of {
    ($($argument:ident)*) => {
        impl<F, R, Marker, $($argument: RoutePart),*> Described<(Marker, $($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> R,
            R: Future<Output: RoutePart>,
        {
            fn describe(operation: &mut Operation) {
                $($argument::describe(operation);)*
                R::Output::describe(operation);
            }
        }
    };
}

describe_handlers_of!(A);
describe_handlers_of!(A B);
describe_handlers_of!(A B C);
describe_handlers_of!(A B C D);
describe_handlers_of!(A B C D E);
describe_handlers_of!(A B C D E G);

impl Operation<'_> {
    pub fn reply_with<T: JsonSchema>(&mut self, media_type: &str, description: &str) {
        let content = json!({ media_type: { "schema": self.replies.subschema_for::<T>() } });
        self.json["responses"]["200"] = json!({ "description": description, "content": content });
    }

    fn add_parameter(&mut self, parameter: Value) {
        self.json["parameters"].as_array_mut().expect("it starts as a list").push(parameter);
    }
}

impl RoutePart for HeaderMap {}
impl<S> RoutePart for State<S> {}
impl<T> RoutePart for Extension<T> {}

impl<T: JsonSchema> RoutePart for Result<Path<T>, PathRejection> {
    fn describe(operation: &mut Operation) {
        let schema = operation.requests.subschema_for::<T>();
        operation.add_parameter(
            json!({ "name": "id", "in": "path", "required": true, "schema": schema }),
        );
    }
}

impl<T: JsonSchema> RoutePart for Result<Query<T>, QueryRejection> {
    fn describe(operation: &mut Operation) {
        let query = T::json_schema(operation.requests).to_value();
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let required =
                query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let mut schema = schema.clone();
            // A query can leave a value out, but cannot make it null.
            if let Some(types) = schema.get_mut("type").and_then(Value::as_array_mut) {
                types.retain(|kind| kind != "null");
            }
            if let Some(forms) = schema.get_mut("anyOf").and_then(Value::as_array_mut) {
                forms.retain(|form| form["type"] != "null");
            }
            operation.add_parameter(
                json!({ "name": name, "in": "query", "required": required, "schema": schema }),
            );
        }
    }
}

impl<T: JsonSchema> RoutePart for Result<Json<T>, JsonRejection> {
    fn describe(operation: &mut Operation) {
        let schema = operation.requests.subschema_for::<T>();
        operation.json["requestBody"] =
            json!({ "required": true, "content": { "application/json": { "schema": schema } } });
    }
}

impl<T: JsonSchema> RoutePart for Result<Json<T>, Failure> {
    fn describe(operation: &mut Operation) {
        operation.reply_with::<T>("application/json", "The answer");
    }
}
