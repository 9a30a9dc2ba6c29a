//! Whether rows have a match under inequalities, by sorting rather than by trying every pair.
//!
//! Each term becomes one or more conditions `query <= point` on ranks. Divide and conquer then takes
//! n·logᵈ⁻¹ n steps for d terms.

use dq_core::Comparison;

use super::Field;

/// Up to this many pairs, trying them all is quicker than sorting.
const FEW_PAIRS: usize = 256;

/// For each of `left`, whether some row of `right` meets `left[i] operators[i] right[i]` for
/// every `i`. For `!=` null is a value; the other operators are false of it.
pub(crate) fn have_matches(
    left: &[Vec<Field>],
    right: &[Vec<Field>],
    operators: &[Comparison],
) -> Vec<bool> {
    let is_usable = |row: &Vec<Field>| {
        row.iter()
            .zip(operators)
            .all(|(field, op)| *op == Comparison::NotEqual || *field != Field::Null)
    };
    if left.len().min(right.len()) <= 4 || left.len() * right.len() <= FEW_PAIRS {
        let meets = |a: &Vec<Field>, b: &Vec<Field>| {
            operators.iter().enumerate().all(|(i, op)| op.holds(a[i].cmp(&b[i])))
        };
        return left
            .iter()
            .map(|a| is_usable(a) && right.iter().any(|b| is_usable(b) && meets(a, b)))
            .collect();
    }
    let rows: Vec<&Vec<Field>> = left.iter().chain(right).collect();
    let ranks: Vec<Vec<i64>> = (0..operators.len()).map(|term| ranks(&rows, term)).collect();
    let mut search =
        Search { queries: left.len(), coordinates: Vec::new(), found: vec![false; left.len()] };
    search.each_direction(
        &ranks,
        operators,
        &(0..rows.len()).filter(|row| is_usable(rows[*row])).collect::<Vec<_>>(),
    );
    search.found
}

/// Each row's rank in one field. Equal fields have equal ranks.
fn ranks(rows: &[&Vec<Field>], term: usize) -> Vec<i64> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_unstable_by_key(|row| &rows[*row][term]);
    let mut ranks = vec![0; rows.len()];
    for pair in order.windows(2) {
        ranks[pair[1]] = ranks[pair[0]] + i64::from(rows[pair[0]][term] != rows[pair[1]][term]);
    }
    ranks
}

/// Rows below `queries` are the left ones; the rest are the points that they look for.
struct Search {
    queries: usize,
    /// By term, then by row. A match's coordinates are all at least its query's.
    coordinates: Vec<Vec<i64>>,
    found: Vec<bool>,
}

impl Search {
    /// Searches once for each way of reading every `!=` as `<` or as `>`.
    fn each_direction(&mut self, ranks: &[Vec<i64>], operators: &[Comparison], rows: &[usize]) {
        let term = self.coordinates.len();
        let directions: &[(i64, i64)] = match operators.get(term) {
            None => {
                let open = rows.iter().copied().filter(|row| self.found.get(*row) != Some(&true));
                return self.dominate(&mut open.collect::<Vec<_>>(), 0);
            }
            Some(Comparison::LessOrEqual) => &[(1, 0)],
            Some(Comparison::Less) => &[(1, 1)],
            Some(Comparison::GreaterOrEqual) => &[(-1, 0)],
            Some(Comparison::Greater) => &[(-1, 1)],
            Some(_) => &[(1, 1), (-1, 1)],
        };
        for (sign, margin) in directions {
            let coordinate = |(row, rank): (usize, &i64)| {
                sign * rank + if row < self.queries { *margin } else { 0 }
            };
            self.coordinates.push(ranks[term].iter().enumerate().map(coordinate).collect());
            self.each_direction(ranks, operators, rows);
            self.coordinates.pop();
        }
    }

    /// Among `rows`, where every point already meets every query in the terms before `term`.
    fn dominate(&mut self, rows: &mut [usize], term: usize) {
        let (queries, last) = (self.queries, self.coordinates.len() - 1);
        if rows.iter().all(|row| *row < queries) || rows.iter().all(|row| *row >= queries) {
            return;
        }
        if term == last {
            let best = rows
                .iter()
                .filter(|row| **row >= queries)
                .map(|row| self.coordinates[last][*row])
                .max();
            for row in rows.iter().filter(|row| **row < queries) {
                self.found[*row] |= Some(self.coordinates[last][*row]) <= best;
            }
            return;
        }
        // From the highest down, and points before queries where they tie.
        rows.sort_unstable_by_key(|row| (-self.coordinates[term][*row], *row < queries));
        if term + 1 == last {
            let mut best = None;
            for row in rows.iter() {
                let coordinate = Some(self.coordinates[last][*row]);
                if *row < queries {
                    self.found[*row] |= coordinate <= best
                } else {
                    best = best.max(coordinate)
                }
            }
            return;
        }
        let (high, low) = rows.split_at_mut(rows.len() / 2);
        let points = high.iter().filter(|row| **row >= queries);
        let mut across: Vec<_> =
            points.chain(low.iter().filter(|row| **row < queries)).copied().collect();
        self.dominate(&mut across, term + 1);
        self.dominate(high, term);
        self.dominate(low, term);
    }
}

#[cfg(test)]
mod tests {
    use Comparison::*;
    use arrow::datatypes::i256;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_trying_every_pair() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..300 {
            let operators: Vec<_> = (0..random.random_range(1..5))
                .map(|_| {
                    *[Less, LessOrEqual, Greater, GreaterOrEqual, NotEqual]
                        .choose(&mut random)
                        .unwrap()
                })
                .collect();
            let spread = random.random_range(2..12);
            let mut rows = |count: usize| -> Vec<Vec<Option<i64>>> {
                let mut field = || Some(random.random_range(0..spread)).filter(|value| *value > 0);
                (0..count).map(|_| operators.iter().map(|_| field()).collect()).collect()
            };
            let (left, right) = (rows(50), rows(12));
            let meets = |a: &[Option<i64>], b: &[Option<i64>]| {
                operators.iter().enumerate().all(|(i, op)| match (op, a[i], b[i]) {
                    (NotEqual, a, b) => a != b,
                    (_, Some(a), Some(b)) => op.holds(a.cmp(&b)),
                    _ => false,
                })
            };
            let expected: Vec<_> = left.iter().map(|a| right.iter().any(|b| meets(a, b))).collect();
            let fields = |rows: &[Vec<Option<i64>>]| -> Vec<Vec<Field>> {
                let field = |value: &Option<i64>| {
                    value.map_or(Field::Null, |value| Field::Integer(i256::from(value)))
                };
                rows.iter().map(|row| row.iter().map(field).collect()).collect()
            };
            assert_eq!(
                have_matches(&fields(&left), &fields(&right), &operators),
                expected,
                "{operators:?}"
            );
        }
    }
}
