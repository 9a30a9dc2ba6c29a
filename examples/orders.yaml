data: orders.csv
datasets:
  customers: customers.csv
checks:
  - name: integrity
    constraints:
      - size > 0
      - is_primary_key(id)
      - is_contained_in(status, ['new', 'paid', 'shipped'])
      - compliance(shipped >= ordered) where status = 'shipped'
      - referential_integrity(customer_id, customers.id)
      - mean(total) between 20 and 500 by country
  - name: addresses
    level: warning
    constraints:
      - completeness(email) >= 90%
      - rule: pattern_match(zip, '^\d{5}$')
        hint: see the address service
