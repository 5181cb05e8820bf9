//! The JSON Schema of the whole file.

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::{ConnectorTables, WrittenConfig};

/// The generator must inline its subschemas.
pub fn schema(generator: &mut SchemaGenerator, connectors: &dyn ConnectorTables) -> Schema {
    let mut schema = WrittenConfig::json_schema(generator);
    let keys = schema.pointer_mut("/properties/target/items/properties").expect("it is inlined");
    for table in connectors.tables() {
        let mut of_table = (table.schema)(generator);
        of_table.insert("description".into(), table.description.into());
        keys[table.key] = of_table.into();
    }
    schema
}
