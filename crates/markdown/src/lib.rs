//! Headings and sections of a note. Text in, text out.
