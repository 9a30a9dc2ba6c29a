//! The objects that a key, a prefix or a glob names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dq_connect::LocationUrl;
use dq_core::{Error, Result, names};
use futures::future::join_all;

use super::Object;
use super::bucket::{Bucket, Entry};
use super::http::Failure;
use crate::files::is_named_as_table;
use crate::input::Input;
use crate::locate::Listed;
use crate::locate::lake::{ICEBERG_LOG, LOG_FOLDERS, Managed, is_passed_over};
use crate::locate::pattern::{Pattern, has_wildcard};

/// The most that S3 gives.
const PAGE_KEYS: usize = 1000;

pub(crate) struct Lister {
    /// Whether the table has just one location.
    is_alone: bool,
    buckets: HashMap<String, Arc<Bucket>>,
    /// The addresses of the folders in which a log has been looked for.
    searched: HashSet<String>,
    /// Those of them that may not be listed.
    forbidden: Vec<String>,
}

impl Lister {
    pub(crate) fn new(is_alone: bool) -> Self {
        Self { is_alone, buckets: HashMap::new(), searched: HashSet::new(), forbidden: Vec::new() }
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let note = || {
            format!(
                "there is no right to list {}, so a table's log there would not be seen",
                names::list(&self.forbidden)
            )
        };
        Vec::from_iter((!self.forbidden.is_empty()).then(note))
    }

    pub(crate) fn list(&mut self, url: &LocationUrl) -> Result<Vec<Listed>> {
        let address = url.as_str();
        let (bucket, key) = self.bucket_of(url)?;
        let listed = |entry: Entry, fixed: usize, is_named: bool| {
            let (key, name) = (entry.key.clone(), format!("s3://{}/{}", bucket.name, entry.key));
            let input = Input::remote(Object::new(bucket.clone(), name, entry));
            Listed::new(input, &steps(&key), fixed, is_named)
        };
        let written = steps(key);
        if let Some(object) = object_at(&bucket, address, key)? {
            if !self.is_alone {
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

    /// The bucket of an address, and the rest of it.
    fn bucket_of<'a>(&mut self, url: &'a LocationUrl) -> Result<(Arc<Bucket>, &'a str)> {
        let place = url.rest();
        let (name, key) = place.split_once('/').unwrap_or((place, ""));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
        // A secret key may hold a slash, so the login is not always within the first step.
        if !is_name || (name.contains(':') && key.contains('@')) {
            return Err(Error::Invalid(
                "an S3 location is written s3://bucket/prefix, with the keys in AWS_* variables"
                    .into(),
            ));
        }
        if !self.buckets.contains_key(name) {
            self.buckets.insert(name.to_owned(), Arc::new(Bucket::connect(name)?));
        }
        Ok((self.buckets[name].clone(), key))
    }

    /// Refuses a managed table in any folder that holds `path`.
    fn refuse_log_above(&mut self, bucket: &Bucket, address: &str, path: &[&str]) -> Result<()> {
        let root_of = |prefix: &str| format!("s3://{}/{prefix}", bucket.name);
        let prefixes = (0..path.len()).map(|depth| as_prefix(&path[..depth]));
        let prefixes: Vec<_> = prefixes.filter(|it| self.searched.insert(root_of(it))).collect();
        let searches = prefixes.iter().map(|prefix| log_in(bucket, prefix));
        let found = bucket.wait(address, async { Ok(join_all(searches).await) })?;
        for (prefix, found) in prefixes.iter().zip(found) {
            match found {
                Ok(None) => {}
                Ok(Some(kind)) => return Err(kind.refusal(root_of(prefix).trim_end_matches('/'))),
                // The right to list often ends at the table's own prefix.
                Err(Failure::Forbidden(_)) => self.forbidden.push(root_of(prefix)),
                Err(failure) => return Err(Error::server(root_of(prefix), failure.into_problem())),
            }
        }
        Ok(())
    }
}

/// The names in a key. `a//b` and `a/./b` are in the folder `a`, as they would be on a disk.
fn steps(key: &str) -> Vec<&str> {
    key.split('/').filter(|step| !matches!(*step, "" | ".")).collect()
}

fn as_prefix(folders: &[&str]) -> String {
    folders.iter().map(|folder| format!("{folder}/")).collect()
}

/// The one object that `key` names, as it is written or with its doubled slashes made single.
fn object_at(bucket: &Bucket, address: &str, key: &str) -> Result<Option<Entry>> {
    // A key may itself hold brackets.
    if key.contains(['*', '?']) || steps(key).is_empty() || key.ends_with('/') {
        return Ok(None);
    }
    let mut spellings = vec![key.to_owned(), steps(key).join("/")];
    spellings.dedup();
    for spelling in spellings {
        // Some tools mark a folder with an empty object.
        let found = bucket.wait(address, bucket.head(&spelling))?.filter(|entry| entry.size > 0);
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// All the objects below the part of `key` that has no wildcard, in either spelling, in order.
fn objects_below(bucket: &Bucket, address: &str, key: &str) -> Result<Vec<Entry>> {
    let fixed: Vec<_> = key.split('/').take_while(|step| !has_wildcard(step)).collect();
    let as_written = as_prefix(&fixed);
    let mut prefixes = vec![as_prefix(&steps(&as_written))];
    if !as_written.starts_with(&prefixes[0]) {
        prefixes.push(as_written.trim_end_matches('/').to_owned() + "/");
    }
    let mut objects = Vec::new();
    for prefix in prefixes {
        let mut token = None;
        loop {
            let page = bucket.wait(address, bucket.page(&prefix, token.as_deref(), PAGE_KEYS))?;
            objects.extend(page.contents);
            token = page.next_continuation_token;
            if token.is_none() {
                break;
            }
        }
    }
    objects.sort_by(|a, b| a.key.split('/').cmp(b.key.split('/')));
    Ok(objects)
}

/// The objects that `pattern` matches, or that are in a folder that it does, each with whether it
/// was matched itself.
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
        let is_hidden = |at: &usize| is_passed_over(path[*at], at + 1 < path.len());
        let shown_from = (0..path.len()).rfind(is_hidden).map_or(0, |at| at + 1);
        let is_named = is_glob && pattern.matches(&path, false);
        if is_named || (shown_from..path.len()).any(|end| pattern.matches(&path[..end], true)) {
            chosen.push((object, is_named));
        }
    }
    chosen
}

/// Refuses a managed table whose log is among `objects`, unless only other objects were `chosen`.
fn refuse_log_among(bucket: &Bucket, objects: &[Entry], chosen: &[(&Entry, bool)]) -> Result<()> {
    let mut seen = HashSet::new();
    for object in objects {
        let path: Vec<_> = object.key.split('/').collect();
        for (at, pair) in path.windows(2).enumerate() {
            let Some(kind) = Managed::shown_by(pair[0], pair[1]) else { continue };
            let root = path[..at].join("/");
            let is_inside =
                |(entry, _): &(&Entry, bool)| steps(&entry.key).starts_with(&steps(&root));
            if seen.insert(root.clone()) && (chosen.is_empty() || chosen.iter().any(is_inside)) {
                return Err(kind.refusal(format!("s3://{}/{root}", bucket.name)));
            }
        }
    }
    Ok(())
}

/// The kind of table that the folder `prefix` is, if it has a log.
async fn log_in(bucket: &Bucket, prefix: &str) -> Result<Option<Managed>, Failure> {
    let by_name = LOG_FOLDERS.map(|(folder, kind)| async move {
        let page = bucket.page(&format!("{prefix}{folder}/"), None, 1).await?;
        let is_there = !page.contents.is_empty() || page.next_continuation_token.is_some();
        Ok(is_there.then_some(kind))
    });
    let (mut found, iceberg) = futures::join!(join_all(by_name), iceberg_log_in(bucket, prefix));
    found.push(iceberg);
    // A log that is found settles it, and a refusal must not hide a failure.
    let rank = |found: &Result<Option<Managed>, Failure>| match found {
        Ok(Some(_)) => 0,
        Err(Failure::Other(_) | Failure::Changed) => 1,
        Err(Failure::Forbidden(_)) => 2,
        Ok(None) => 3,
    };
    found.into_iter().min_by_key(rank).unwrap_or(Ok(None))
}

/// Each commit adds manifests whose names come before `v1.metadata.json`, so the search goes on for
/// as long as it meets any.
async fn iceberg_log_in(bucket: &Bucket, prefix: &str) -> Result<Option<Managed>, Failure> {
    let (log, mut token) = (format!("{prefix}{ICEBERG_LOG}/"), None);
    loop {
        let page = bucket.page(&log, token.as_deref(), PAGE_KEYS).await?;
        let names = || page.contents.iter().filter_map(|entry| entry.key.strip_prefix(&log));
        let mut own_names = names().filter(|name| !name.contains('/'));
        let found = own_names.find_map(|name| Managed::shown_by(ICEBERG_LOG, name));
        let may_follow = page.contents.is_empty() || names().any(|name| name.ends_with(".avro"));
        token = page.next_continuation_token;
        if found.is_some() || token.is_none() || !may_follow {
            return Ok(found);
        }
    }
}
