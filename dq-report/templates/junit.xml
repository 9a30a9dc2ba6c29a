{% macro tally(counts) %}tests="{{ counts.tests }}" failures="{{ counts.failures }}" errors="{{ counts.errors }}" skipped="{{ counts.skipped }}"{% endmacro %}
{% macro words(case) %}{% for line in case.lines %}{{ line }}
{% endfor %}{% endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="{{ name }}" {{ tally(counts) }} time="{{ seconds }}">
{% for suite in suites %}
  <testsuite name="{{ suite.name }}" {{ tally(suite.counts) }} time="{{ seconds if loop.first else 0 }}" timestamp="{{ at }}">
  {% for case in suite.cases %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}" time="0">
    {% if case.mark == "error" %}
      <error type="error" message="{{ case.message }}">{{ words(case) }}</error>
    {% elif case.mark in ["failed", "warned"] %}
      <failure type="{{ suite.level }}" message="{{ case.message }}">{{ words(case) }}</failure>
    {% elif case.mark == "skipped" %}
      <skipped message="{{ case.message }}"/>
    {% elif case.mark == "measured" %}
      <skipped message="measured, not judged: {{ case.message }}"/>
    {% else %}
      <system-out>{{ words(case) }}</system-out>
    {% endif %}
    </testcase>
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
