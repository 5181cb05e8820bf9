//! Rotation, edits and encodings lose no line silently.
