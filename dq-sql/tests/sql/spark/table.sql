select * from (values
  (1, 'a', 10, 1.5e0, 0.10, '10', true, date '2024-03-10'),
  (2, 'a', 3, 2.25e0, 0.20, '9', false, date '2023-12-31'),
  (3, 'b', null, null, null, null, null, null),
  (4, 'b', 3, -4e0, -1.35, '2.5', true, date '2024-02-29'),
  (5, 'b', 8, 10e0, 7.00, '100', true, date '2024-01-01')
) as t(k, g, n, x, m, s, b, d)
