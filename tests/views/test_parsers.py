"""Other people's parsers accept what dq writes."""

import json
import re

import cmarkgfm
import jsonschema
import pytest
import yaml
from conftest import PROJECT
from junitparser import JUnitXml
from prometheus_client.parser import text_string_to_metric_families


def test_junit_keeps_failures_errors_and_skips_apart(report):
    suites = JUnitXml.fromstring(report("junit").encode())
    kinds = {case.name: [type(result).__name__ for result in case.result] for suite in suites for case in suite}
    assert kinds["is_positive(qty)"] == kinds["size > 5"] == ["Failure"]
    assert kinds["sum(absent) > 0"] == ["Error"]
    assert kinds["mean(qty)"] == ["Skipped"]
    assert kinds["size > 0"] == []
    stated = (suites.tests, suites.failures, suites.errors, suites.skipped)
    suites.update_statistics()
    assert stated == (suites.tests, suites.failures, suites.errors, suites.skipped) == (9, 4, 1, 2)


def test_prometheus_series_are_distinct_and_hold_no_threshold(report):
    samples = [sample for family in text_string_to_metric_families(report("prometheus")) for sample in family.samples]
    assert len({(sample.name, frozenset(sample.labels.items())) for sample in samples}) == len(samples)
    assert all(sample.labels["tag_my_env"].startswith("<img") for sample in samples)
    values = {
        (sample.name, sample.labels.get("rule") or sample.labels.get("status")): sample.value for sample in samples
    }
    assert values["dq_last_run_timestamp_seconds", None] == 1709337600
    assert (values["dq_run_status", "error"], values["dq_run_status", "success"]) == (1, 0)
    assert (values["dq_constraint_passed", "sum(absent)"], values["dq_constraint_passed", "size #2"]) == (0, 1)
    assert values["dq_constraint_value", "mean(qty)"] == 2
    assert ("dq_constraint_passed", "mean(qty)") not in values


def test_markdown_renders_users_text_as_text(report):
    html = cmarkgfm.github_flavored_markdown_to_html(report("markdown"), options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    structure = {"h2", "h3", "p", "ul", "li", "code", "strong", "details", "summary"}
    assert set(re.findall(r"<(\w+)", html)) == structure | {"table", "thead", "tbody", "tr", "th", "td"}
    assert "&lt;img src=x onerror=alert(1)&gt;&lt;/td&gt;{{7*7}}" in html
    assert "@team" not in html and "@ops" not in html


@pytest.fixture
def schema(dq):
    schema = json.loads(dq("rules", "--format", "json-schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_schema_accepts_every_example(schema, dq):
    suites = [file.read_text() for file in PROJECT.glob("examples/*.yaml")]
    for page in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]:
        suites += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    suites.append(dq("suggest", PROJECT / "examples/orders.csv"))
    assert len(suites) > 6
    for suite in suites:
        schema.validate(yaml.safe_load(suite))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("data", "date"),
        ("separator", "seperator"),
        ("level", "levle"),
        ("warning", "warn"),
        ("is_unique(", "is_uniqe("),
        ("quantile,", "quantil,"),
        ("column", "colum"),
        ("column", "pattern"),
        ("strategy", "stratgy"),
        ("slack", "slak"),
    ],
)
def test_the_schema_rejects_a_mistyped_key(schema, right, wrong):
    suite = """
        data: {location: t.csv, separator: ";"}
        notify: [{slack: "${env.HOOK}"}]
        checks:
          - level: warning
            constraints:
              - is_unique(id)
              - {metric: quantile, column: total, anomaly: {strategy: auto}}
    """
    assert schema.is_valid(yaml.safe_load(suite))
    assert not schema.is_valid(yaml.safe_load(suite.replace(right, wrong)))
