//! The output obeys the published schemas.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, kcheck, root, scripted};

fn expect_valid(schema: impl AsRef<std::path::Path>, documents: impl IntoIterator<Item = Value>) {
    // OASIS's pattern for a language has a stray bracket, which a strict validator refuses.
    let schema = std::fs::read_to_string(schema)
        .unwrap()
        .replace("{2}]?$", "{2}$");
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    assert!(!validator.is_valid(&serde_json::json!({"schema": 1})));
    for document in documents {
        validator
            .validate(&document)
            .unwrap_or_else(|error| panic!("{error} at {}", error.instance_path()));
    }
}

#[test]
fn the_first_commands_obey_the_json_schema_and_the_released_one() {
    let folder = Folder::new();
    let lines = [
        "inspect . --kernels --variables",
        "check . absent --gpu gfx90a,sm_90,dg2 --runtime rocm-6.0",
        "report amd/libpartial.so --rocminfo rocminfo/gfx90a.txt",
        "devices --rocminfo rocminfo/gfx1100-gfx1036.txt",
        "diff amd/libold.so amd/libnew.so",
        "explain",
        &format!("extract amd/add.hipfb -o {}", folder.path("").display()),
    ];
    let documents = lines.map(|line| kcheck(line).json());
    expect_valid(root().join("docs/schema.json"), documents.clone());
    expect_valid(root().join("tests/released/schema-1.json"), documents);
}

/// The first schema does not know these documents.
#[test]
fn the_later_commands_obey_the_json_schema() {
    let lines = [
        "matrix --format json amd/libhealthy.so nvidia/sm80.fatbin",
        "show --format json amd/spill.hsaco spill",
        "size --format json amd/libhealthy.so --keep gfx90a --limit 1KB",
        "explain --format json hipErrorNoBinaryForGpu",
        "load --format json amd/libv4.so --library $MOCKS/hip.so",
        "$MACHINE=nvidia LD_LIBRARY_PATH=$MOCKS doctor --format json",
        "$MACHINE=nvidia run --format json -- $CUDA memory nvidia/sm90.cubin kernel add launch 32 65536",
    ];
    let documents = lines.map(|line| scripted(line).run().json());
    expect_valid(root().join("docs/schema.json"), documents);
}

fn read_schema(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(root().join(path)).unwrap()).unwrap()
}

/// The name of every field, at any depth of a schema.
fn fields(schema: &Value) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    if let Some(properties) = schema["properties"].as_object() {
        names.extend(properties.keys().map(String::as_str));
    }
    match schema {
        Value::Object(parts) => names.extend(parts.values().flat_map(fields)),
        Value::Array(parts) => names.extend(parts.iter().flat_map(fields)),
        _ => {}
    }
    names
}

#[test]
fn no_released_field_is_gone() {
    let released = read_schema("tests/released/schema-1.json");
    let current = read_schema("docs/schema.json");
    let released_types = released["$defs"].as_object().unwrap();
    assert!(released_types.len() > 10);

    for (name, definition) in released_types {
        let (before, now) = (fields(definition), fields(&current["$defs"][name]));
        assert!(
            before.is_subset(&now),
            "{name} had {before:?}, and has {now:?}"
        );
    }
}

#[test]
#[ignore = "needs OASIS's SARIF 2.1.0 schema, named by SARIF_SCHEMA"]
fn sarif_obeys_its_schema() {
    let lines = [
        "check . absent --gpu gfx90a,sm_90 --max-name-length 1",
        "check amd/host-only",
        "check amd/add.hsaco",
    ];
    let schema = std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema");
    expect_valid(
        schema,
        lines.map(|line| kcheck(line).arg("--format=sarif").run().json()),
    );
}
