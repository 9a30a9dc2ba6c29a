//! Measuring very many groups: those that surely pass are only counted.

use std::mem::discriminant;

use dq_core::{Metric, Result, Value};

use super::Measurement;
use super::groups::{Chunk, GroupView};
use crate::groups::StateColumn;
use crate::measure::{Bounds, Screened, States};
use crate::plan::{Bound, MetricId, Plan};
use crate::states::GroupedRowCounts;

/// The most measurements that are held for one call of [`GroupVisitor::visit`].
const MAX_VISITED: usize = 1024;

/// Is given the groups of a metric, from several threads and in no particular order.
pub trait GroupVisitor: Sync {
    /// The values that pass, among those of the same kind as `sample`'s, in a group that has rows and
    /// no objection. `None` if that takes more than comparing.
    fn bounds(&self, sample: &Metric) -> Option<Bounds>;

    /// Takes some groups that are within the bounds.
    fn passed(&self, groups: PassedGroups) -> Result<()>;

    /// Takes some of the other groups. They may pass too.
    fn visit(&self, groups: Vec<Measurement>) -> Result<()>;
}

/// Groups whose values are within the bounds.
#[non_exhaustive]
pub struct PassedGroups {
    /// How many they are.
    pub groups: u64,
    /// The key and the value of one of them, with the rows and the evidence of them all.
    pub total: Measurement,
}

#[doc(hidden)]
impl Plan {
    /// Hands each visitor the groups of its metric, which must have a `by`. Gives each one's outcome.
    pub fn visit_groups(
        &self,
        visitors: &[(MetricId, &dyn GroupVisitor)],
        states: &States,
    ) -> Result<Vec<Result<()>>> {
        let bounds = visitors.iter().map(|(metric, _)| self.measurable(*metric, states));
        let bounds = bounds.collect::<Result<Vec<_>>>()?;
        Ok(self.each_chunk(&bounds, states, |index, chunk| {
            self.visit_chunk(bounds[index], chunk, visitors[index].1)
        }))
    }
}

impl Plan {
    fn visit_chunk(&self, bound: &Bound, chunk: &Chunk, visitor: &dyn GroupVisitor) -> Result<()> {
        let measure = |position| chunk.view(position, |group| self.measurement(bound, group));
        let screened = self.screen(bound, chunk, visitor)?;
        if let Some(first) = screened.first {
            let mut total = measure(first)?;
            total.rows = screened.rows;
            total.metric.evidence = screened.evidence(total.metric.evidence);
            visitor.passed(PassedGroups { groups: screened.passed, total })?;
        }
        for positions in screened.others.chunks(MAX_VISITED) {
            visitor.visit(positions.iter().copied().map(measure).collect::<Result<_>>()?)?;
        }
        Ok(())
    }

    fn screen(&self, bound: &Bound, chunk: &Chunk, visitor: &dyn GroupVisitor) -> Result<Screened> {
        // The rows and the metric of a group, if its value alone decides.
        let read = |group: GroupView| -> Result<Option<(u64, Metric)>> {
            let metric = (bound.measure.metric)(group.states)?;
            let rows = group.states.get(self.scopes[bound.scope].rows)?.values;
            let is_plain = rows > 0 && !metric.value.is_null() && metric.objection.is_none();
            Ok(is_plain.then_some((rows, metric)))
        };
        let mut screened = Screened::default();
        let mut samples =
            chunk.positions().filter_map(|position| chunk.view(position, read).transpose());
        let sample = samples.next().transpose()?.map(|(_, metric)| metric);
        let Some((bounds, sample)) =
            sample.and_then(|sample| Some((visitor.bounds(&sample)?, sample)))
        else {
            screened.others.extend(chunk.positions());
            return Ok(screened);
        };
        if let Some(screened) = screen_column(bound, chunk, &bounds) {
            return Ok(screened);
        }

        let float_bounds = bounds.for_floats();
        let passes = |metric: &Metric| {
            let is_alike = metric.value.kind() == sample.value.kind()
                && metric.exact == sample.exact
                && discriminant(&metric.evidence) == discriminant(&sample.evidence);
            let bounds = if let Value::Float(_) = metric.value { &float_bounds } else { &bounds };
            is_alike && bounds.hold(&metric.value)
        };
        for position in chunk.positions() {
            match chunk.view(position, read)? {
                Some((rows, metric)) if passes(&metric) => {
                    screened.pass(position, rows, metric.evidence);
                }
                _ => screened.others.push(position),
            }
        }
        Ok(screened)
    }
}

/// Screens a chunk without making a state or a value of any group, if the metric can.
fn screen_column(bound: &Bound, chunk: &Chunk, bounds: &Bounds) -> Option<Screened> {
    let screen = bound.measure.screen.as_ref().filter(|_| bound.pairing.is_none())?;
    let table = chunk.partition.own;
    let rows = table.column(0).ok()?.typed::<StateColumn<GroupedRowCounts>>().ok()?.entries()?;
    screen(chunk.states, table, chunk.positions(), rows, bounds)
}
