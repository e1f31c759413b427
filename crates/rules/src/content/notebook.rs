//! A notebook is judged by what people wrote in its cells. Its layout and outputs change on every save.

use serde_json::Value;

pub fn sources(notebook: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(notebook).ok()?;
    let mut text = String::new();
    for cell in notebook["cells"].as_array()? {
        let source = &cell["source"];
        let parts = source.as_array().map_or(std::slice::from_ref(source), Vec::as_slice);
        text.extend(parts.iter().filter_map(Value::as_str));
        text.push('\n');
    }
    Some(text)
}
