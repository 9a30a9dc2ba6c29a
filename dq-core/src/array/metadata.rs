//! The keys of Arrow metadata by which a source says more about a column than its type does.

/// Field metadata: why a column's values cannot be given a type. Only its text and nulls are usable.
pub const UNREADABLE: &str = "dq.unreadable";
/// Field metadata: the value that made a column text, and where it is.
pub const WHY_TEXT: &str = "dq.why_text";
/// Field metadata: present if a text column holds mostly numbers or dates.
pub const MOSTLY_TYPED: &str = "dq.mostly_typed";
/// Field metadata: present if a text column has numbers that its source marks as text.
pub const MARKED_TEXT: &str = "dq.marked_text";
/// Field metadata: the decimal mark of the numbers in a text column. It is `comma`, or `unknown` where
/// that is as likely as a point.
pub const DECIMAL_MARK: &str = "dq.decimal_mark";
/// Field metadata: the only format of the dates in a text column.
pub const DATE_FORMAT: &str = "dq.date_format";
/// Field metadata: present if a column's numbers may be written with a unit or with thousands marks.
pub const FORMATTED_NUMBERS: &str = "dq.formatted_numbers";
/// Schema metadata: present if the columns can be read [as written](crate::Form::Written).
pub const HAS_WRITTEN_FORM: &str = "dq.has_written_form";
/// Field metadata: present if a decimal's scale is only that of the longest fraction in a text file,
/// so that it may differ between files and days.
pub const INFERRED_SCALE: &str = "dq.inferred_scale";
/// Field metadata: present if a decimal's keys are floats, because stored states have them so.
pub const KEYED_AS_FLOATS: &str = "dq.keyed_as_floats";
/// Field metadata: present if a text column was stored as UUIDs.
pub const UUID_TEXT: &str = "dq.uuid";
