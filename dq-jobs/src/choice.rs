//! Options that take one of a few named values.

/// An enum whose values users choose by name.
pub trait Choice: Copy + 'static {
    /// Every value, with the default first.
    const VARIANTS: &'static [Variant<Self>];

    /// The value with this name or alias, in any letter case.
    fn from_name(name: &str) -> Option<Self> {
        let is_named = |variant: &&Variant<Self>| {
            variant.name.eq_ignore_ascii_case(name)
                || variant.alias.is_some_and(|alias| alias.eq_ignore_ascii_case(name))
        };
        Self::VARIANTS.iter().find(is_named).map(|variant| variant.value)
    }

    /// The name of every value.
    fn names() -> Vec<&'static str> {
        Self::VARIANTS.iter().map(|variant| variant.name).collect()
    }
}

/// One value of a [`Choice`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Variant<T> {
    /// The value.
    pub value: T,
    /// Its name, in lower case.
    pub name: &'static str,
    /// Another name that is accepted.
    pub alias: Option<&'static str>,
    /// A few words for a list of the choices.
    pub summary: &'static str,
}

impl<T: Copy> Variant<T> {
    pub(crate) const fn new(value: T, name: &'static str, summary: &'static str) -> Self {
        Self { value, name, alias: None, summary }
    }

    pub(crate) const fn or(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }
}
