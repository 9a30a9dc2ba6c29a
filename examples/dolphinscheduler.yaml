# The ten rules of DolphinScheduler's Data Quality task. Each `fail_if` describes bad data.
data: orders.csv
datasets:
  target: customers.csv
types: {total: "decimal(12, 2)"}
checks:
  - name: block
    level: error
    constraints:
      - name: row count
        metric: size
        fail_if: {formula: expected - actual, expected: 10, is: "> 0"}
      - name: null check
        metric: null_or_empty_count
        column: email
        fail_if: {formula: actual / expected, expected: source_rows, is: "> 10%"}
      - name: uniqueness
        metric: duplicate_key_count
        columns: [id]
        fail_if: {formula: actual - expected, expected: 0, is: "> 0"}
      - name: enumeration
        metric: not_in_set_count
        column: status
        values: [new, paid, shipped]
        fail_if: {formula: actual - expected, expected: 0, is: "> 0"}
      - name: timeliness
        metric: time_range_count
        column: ordered
        begin: 01/03/2024
        end: 07/03/2024
        format: dd/MM/yyyy
        fail_if: {formula: (expected - actual) / expected, expected: source_rows, is: "> 10%"}
      - name: custom SQL
        metric: custom_sql
        sql: select max(qty) from ${src_table}
        where: country = 'DE'
        fail_if: {formula: actual - expected, expected: 5, is: "> 0"}
      - name: accuracy
        metric: unmatched_row_count
        match: [customer_id = id, country = country, ordered >= joined]
        fail_if: {formula: actual - expected, expected: 0, is: "!= 0"}
      - name: value comparison
        metric: custom_sql
        sql: select sum(total) from ${src_table}
        fail_if:
          formula: expected - actual
          expected:
            metric: custom_sql
            dataset: target
            sql: select sum(cast(spent as decimal(12, 2))) from ${target_table}
          is: "!= 0"
  - name: alert
    level: warning
    constraints:
      - name: field length
        metric: length_count
        column: zip
        length: "!= 5"
        fail_if: {formula: actual - expected, expected: 0, is: "> 0"}
      - name: regular expression
        metric: pattern_mismatch_count
        column: email
        pattern: '^[^@ ]+@[^@ ]+$'
        fail_if: {formula: actual - expected, expected: 0, is: "> 0"}
