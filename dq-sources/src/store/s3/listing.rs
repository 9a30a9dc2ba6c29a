//! Finding the objects at a key or below a prefix.

use std::collections::HashMap;
use std::sync::Arc;

use dq_connect::LocationUrl;
use dq_core::{Error, Result};

use super::bucket::{Bucket, Entry};
use crate::store::pattern::has_wildcard;

/// The most keys that S3 gives in one page.
pub(crate) const PAGE_KEYS: usize = 1000;

/// One connection for each bucket that a table's locations name.
#[derive(Default)]
pub(crate) struct Buckets(HashMap<String, Arc<Bucket>>);

impl Buckets {
    /// The bucket that `url` names, and the key or prefix in it.
    pub(crate) fn resolve<'a>(&mut self, url: &'a LocationUrl) -> Result<(Arc<Bucket>, &'a str)> {
        let place = url.rest();
        let (name, key) = place.split_once('/').unwrap_or((place, ""));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
        // A secret key may contain a slash, so a login can extend past the first component.
        if !is_name || (name.contains(':') && key.contains('@')) {
            return Err(Error::Invalid(
                "an S3 location is written s3://bucket/prefix, with the keys in AWS_* variables"
                    .into(),
            ));
        }
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Arc::new(Bucket::connect(name)?));
        }
        Ok((self.0[name].clone(), key))
    }
}

/// The components of a key. `a//b` and `a/./b` are in the folder `a`, as they would be on a disk.
pub(crate) fn steps(key: &str) -> Vec<&str> {
    key.split('/').filter(|step| !matches!(*step, "" | ".")).collect()
}

pub(crate) fn as_prefix(folders: &[&str]) -> String {
    folders.iter().map(|folder| format!("{folder}/")).collect()
}

/// The one object that `key` names, as it is written or with its doubled slashes made single.
pub(crate) fn object_at(bucket: &Bucket, address: &str, key: &str) -> Result<Option<Entry>> {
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

/// All the objects below the part of `key` before any wildcard, with or without its doubled
/// slashes, sorted by path.
pub(crate) fn objects_below(bucket: &Bucket, address: &str, key: &str) -> Result<Vec<Entry>> {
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
