//! Filling in HTML and XML. Whatever is filled in is escaped, and is never read as a template.

use dq_core::{Error, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value};
use serde_json::Value as Json;

use crate::text::printable;

const TEMPLATES: [(&str, &str); 9] = [
    ("page.html", include_str!("../templates/page.html")),
    ("parts.html", include_str!("../templates/parts.html")),
    ("page.css.txt", include_str!("../templates/page.css")),
    ("page.js.txt", include_str!("../templates/page.js")),
    ("report.html", include_str!("../templates/report.html")),
    ("profile.html", include_str!("../templates/profile.html")),
    ("diff.html", include_str!("../templates/diff.html")),
    ("history.html", include_str!("../templates/history.html")),
    ("junit.xml", include_str!("../templates/junit.xml")),
];

pub(crate) fn render(name: &str, mut context: Json) -> Result<String> {
    make_printable(&mut context);
    let fill = || {
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .keep_trailing_newline(true)
                .build()?,
        );
        TEMPLATES
            .into_iter()
            .try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template(name)?.render(Value::from(Serde(&context)))
    };
    fill().map_err(|error| Error::Invalid(format!("cannot fill in {name}: {error}")))
}

fn make_printable(json: &mut Json) {
    match json {
        Json::String(text) => *text = printable(text),
        Json::Array(items) => items.iter_mut().for_each(make_printable),
        Json::Object(members) => members.values_mut().for_each(make_printable),
        _ => {}
    }
}
