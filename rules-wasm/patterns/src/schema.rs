//! Holds the published schema to the parser.

#[test]
fn the_published_schema_is_that_of_the_parser() {
    picket_test_kit::schema::check::<crate::format::File>(
        "Picket pattern pack",
        "pack.schema.json",
    );
}
