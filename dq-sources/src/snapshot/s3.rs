//! The data files that a key, a prefix or a glob names in S3.

use std::collections::HashSet;

use dq_connect::LocationUrl;
use dq_core::{Error, Result, names};
use futures::future::join_all;

use super::data_file::DataFile;
use super::file_name::is_named_as_table;
use super::table_format::{ICEBERG_LOG, LOG_FOLDERS, TableFormat};
use crate::store::s3::{
    Bucket, Buckets, Entry, Failure, PAGE_KEYS, as_prefix, object_at, objects_below, steps,
};
use crate::store::{Pattern, is_ignored};

pub(super) struct Lister {
    /// Whether the table has just one location.
    is_only_location: bool,
    buckets: Buckets,
    /// The URLs of the folders that have been searched for a log.
    searched: HashSet<String>,
    /// The searched folders that the credentials may not list.
    forbidden: Vec<String>,
}

impl Lister {
    pub(super) fn new(is_only_location: bool) -> Self {
        Self {
            is_only_location,
            buckets: Buckets::default(),
            searched: HashSet::new(),
            forbidden: Vec::new(),
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let note = || {
            format!(
                "there is no right to list {}, so a table's log there would not be seen",
                names::list(&self.forbidden)
            )
        };
        Vec::from_iter((!self.forbidden.is_empty()).then(note))
    }

    pub(super) fn list(&mut self, url: &LocationUrl) -> Result<Vec<DataFile>> {
        let address = url.as_str();
        let (bucket, key) = self.buckets.resolve(url)?;
        let listed = |entry: Entry, fixed: usize, is_named: bool| {
            let key = entry.key.clone();
            DataFile::new(bucket.file(entry), &steps(&key), fixed, is_named)
        };
        let written = steps(key);
        if let Some(object) = object_at(&bucket, address, key)? {
            if !self.is_only_location {
                self.refuse_log_above(&bucket, address, &written)?;
            }
            return Ok(vec![listed(object, written.len(), true)]);
        }

        let pattern = Pattern::new(&written).map_err(|error| Error::input(address, error))?;
        let objects = objects_below(&bucket, address, key)?;
        self.refuse_log_above(&bucket, address, &written[..pattern.fixed()])?;
        let chosen = chosen(&objects, &pattern);
        refuse_log_among(&bucket, &objects, &chosen)?;
        if chosen.is_empty() {
            return Err(Error::input(address, "no such object or prefix; check the location"));
        }
        let chosen = chosen.into_iter();
        Ok(chosen
            .map(|(entry, is_named)| listed(entry.clone(), pattern.fixed(), is_named))
            .collect())
    }

    /// Refuses a table with a log in any folder that holds `path`.
    fn refuse_log_above(&mut self, bucket: &Bucket, address: &str, path: &[&str]) -> Result<()> {
        let root_of = |prefix: &str| format!("s3://{}/{prefix}", bucket.name);
        let prefixes = (0..path.len()).map(|depth| as_prefix(&path[..depth]));
        let prefixes: Vec<_> = prefixes.filter(|it| self.searched.insert(root_of(it))).collect();
        let searches = prefixes.iter().map(|prefix| log_in(bucket, prefix));
        let found = bucket.wait(address, async { Ok(join_all(searches).await) })?;
        for (prefix, found) in prefixes.iter().zip(found) {
            match found {
                Ok(None) => {}
                Ok(Some(kind)) => {
                    return Err(kind.unsupported(root_of(prefix).trim_end_matches('/')));
                }
                // Permission to list often covers only the table's own prefix.
                Err(Failure::Forbidden(_)) => self.forbidden.push(root_of(prefix)),
                Err(failure) => return Err(Error::server(root_of(prefix), failure.into_problem())),
            }
        }
        Ok(())
    }
}

/// The objects that `pattern` matches, and those in folders that it matches. The flag says whether
/// the object itself matched.
fn chosen<'a>(objects: &'a [Entry], pattern: &Pattern) -> Vec<(&'a Entry, bool)> {
    let is_glob = pattern.fixed() < pattern.steps().len();
    let mut chosen = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        let holds_next = objects.get(index + 1).is_some_and(|next| {
            next.key.strip_prefix(&object.key).is_some_and(|rest| rest.starts_with('/'))
        });
        let marks_folder = object.key.ends_with('/') || holds_next;
        if object.size == 0 && (marks_folder || !is_named_as_table(&object.key)) {
            continue;
        }
        // In a key, `..` is a name like any other.
        let mut path = steps(&object.key);
        for step in path.iter_mut().skip(pattern.fixed()).filter(|step| **step == "..") {
            *step = "up";
        }
        let is_hidden = |at: &usize| is_ignored(path[*at], at + 1 < path.len());
        let shown_from = (0..path.len()).rfind(is_hidden).map_or(0, |at| at + 1);
        let is_named = is_glob && pattern.matches(&path, false);
        if is_named || (shown_from..path.len()).any(|end| pattern.matches(&path[..end], true)) {
            chosen.push((object, is_named));
        }
    }
    chosen
}

/// Refuses a table whose log is among `objects`, unless none of the `chosen` objects is inside it.
fn refuse_log_among(bucket: &Bucket, objects: &[Entry], chosen: &[(&Entry, bool)]) -> Result<()> {
    let mut seen = HashSet::new();
    for object in objects {
        let path: Vec<_> = object.key.split('/').collect();
        for (at, pair) in path.windows(2).enumerate() {
            let Some(kind) = TableFormat::detect(pair[0], pair[1]) else { continue };
            let root = path[..at].join("/");
            let is_inside =
                |(entry, _): &(&Entry, bool)| steps(&entry.key).starts_with(&steps(&root));
            if seen.insert(root.clone()) && (chosen.is_empty() || chosen.iter().any(is_inside)) {
                return Err(kind.unsupported(format!("s3://{}/{root}", bucket.name)));
            }
        }
    }
    Ok(())
}

/// The format of the table in the folder `prefix`, if it has a log.
async fn log_in(bucket: &Bucket, prefix: &str) -> Result<Option<TableFormat>, Failure> {
    let by_name = LOG_FOLDERS.map(|(folder, kind)| async move {
        let page = bucket.page(&format!("{prefix}{folder}/"), None, 1).await?;
        let is_there = !page.contents.is_empty() || page.next_continuation_token.is_some();
        Ok(is_there.then_some(kind))
    });
    let (mut found, iceberg) = futures::join!(join_all(by_name), iceberg_log_in(bucket, prefix));
    found.push(iceberg);
    // A log that was found comes first, and a denied listing must not hide a real failure.
    let rank = |found: &Result<Option<TableFormat>, Failure>| match found {
        Ok(Some(_)) => 0,
        Err(Failure::Other(_) | Failure::Changed) => 1,
        Err(Failure::Forbidden(_)) => 2,
        Ok(None) => 3,
    };
    found.into_iter().min_by_key(rank).unwrap_or(Ok(None))
}

/// Looks for Iceberg metadata. Manifests sort before `v1.metadata.json` and grow with each commit,
/// so the listing goes on while pages hold any.
async fn iceberg_log_in(bucket: &Bucket, prefix: &str) -> Result<Option<TableFormat>, Failure> {
    let log = format!("{prefix}{ICEBERG_LOG}/");
    let mut token = None;
    loop {
        let page = bucket.page(&log, token.as_deref(), PAGE_KEYS).await?;
        let names = || page.contents.iter().filter_map(|entry| entry.key.strip_prefix(&log));
        let mut own_names = names().filter(|name| !name.contains('/'));
        let found = own_names.find_map(|name| TableFormat::detect(ICEBERG_LOG, name));
        let may_follow = page.contents.is_empty() || names().any(|name| name.ends_with(".avro"));
        token = page.next_continuation_token;
        if found.is_some() || token.is_none() || !may_follow {
            return Ok(found);
        }
    }
}
