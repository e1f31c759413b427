//! What a call's payload says about it.

use unclobber_model::Call;

/// The strings among a call's arguments, in which it may name a folder or a file.
pub fn text(payload: &Call) -> String {
    const MAX_BYTES: usize = 1 << 16;
    let fields =
        payload.arguments.as_object().into_iter().flatten().filter(|_| !is_file_tool(payload));
    let strings =
        fields.filter(|(key, _)| *key != "description").filter_map(|(_, value)| value.as_str());
    strings.map(|text| &text[..text.floor_char_boundary(MAX_BYTES)]).collect::<Vec<_>>().join("\n")
}

/// These write the one file that they name, and nothing else.
pub fn is_file_tool(payload: &Call) -> bool {
    payload.action.written_file().is_some()
}
