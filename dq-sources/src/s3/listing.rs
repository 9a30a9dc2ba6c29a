//! The objects that a key, a prefix or a glob names.

use std::sync::Arc;

use dq_core::{Error, Result};
use futures::{StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use super::Object;
use super::bucket::Bucket;
use crate::input::Input;
use crate::locate::lake::{MARKER_FOLDERS, is_passed_over, refuse_managed};
use crate::locate::{GLOB, Listed, WILDCARDS};

pub(crate) fn list(address: &str) -> Result<Vec<Listed>> {
    let place = address.split_once("://").unwrap_or_default().1;
    let (name, key) = place.split_once('/').unwrap_or((place, ""));
    if name.is_empty() || place.split_once('@').is_some_and(|(login, _)| login.contains(':')) {
        return Err(Error::Invalid(
            "an S3 location is written s3://bucket/prefix, with the keys in AWS_* variables".into(),
        ));
    }
    let steps: Vec<&str> = key.split('/').filter(|step| !step.is_empty()).collect();
    let fixed = steps.iter().take_while(|step| !step.contains(WILDCARDS)).count();
    let path =
        |steps: &[&str]| Path::parse(steps.join("/")).map_err(|error| Error::input(address, error));
    let (bucket, prefix) = (Arc::new(Bucket::connect(name)?), path(&steps[..fixed])?);
    let listed = |meta: ObjectMeta, is_named: bool| {
        let key = meta.location.to_string();
        let input = Input::remote(Object::new(bucket.clone(), format!("s3://{name}/{key}"), meta));
        Listed::new(input, &key.split('/').collect::<Vec<_>>(), fixed, is_named)
    };

    // A key may itself hold brackets.
    if !key.contains(['*', '?']) && !key.is_empty() && !key.ends_with('/') {
        let whole = path(&steps)?;
        // Without the right to list, a missing key is reported as forbidden. The listing will say which.
        let head = bucket.wait(address, async {
            match bucket.store.head(&whole).await {
                Err(
                    object_store::Error::NotFound { .. }
                    | object_store::Error::PermissionDenied { .. },
                ) => Ok(None),
                found => found.map(Some),
            }
        })?;
        // Some tools mark a folder with an empty object.
        if let Some(object) = head.filter(|object| object.size > 0) {
            return Ok(vec![listed(object, true)]);
        }
    }

    let mut objects: Vec<ObjectMeta> =
        bucket.wait(address, bucket.store.list(Some(&prefix)).try_collect())?;
    objects.sort_by(|a, b| a.location.as_ref().split('/').cmp(b.location.as_ref().split('/')));
    let mut markers = Vec::new();
    for above in 0..fixed {
        for folder in MARKER_FOLDERS {
            markers.push(path(&[&steps[..above], &[folder]].concat())?);
        }
    }
    // The right to list may end at the prefix.
    let first_of = async |marker: &Path| {
        bucket
            .store
            .list(Some(marker))
            .take(20)
            .filter_map(async |found| found.ok())
            .collect::<Vec<_>>()
            .await
    };
    let above = bucket.wait(address, async {
        Ok(futures::future::join_all(markers.iter().map(first_of)).await)
    })?;
    for object in objects.iter().chain(above.iter().flatten()) {
        let steps: Vec<&str> = object.location.as_ref().split('/').collect();
        for (at, pair) in steps.windows(2).enumerate() {
            refuse_managed(&format!("s3://{name}/{}", steps[..at].join("/")), pair[0], pair[1])?;
        }
    }

    let pattern = (fixed < steps.len())
        .then(|| glob::Pattern::new(&steps.join("/")))
        .transpose()
        .map_err(|error| Error::input(address, error))?;
    let is_folder = |index: usize| {
        objects[index].size == 0
            && objects
                .get(index + 1)
                .is_some_and(|next| next.location.prefix_matches(&objects[index].location))
    };
    let chosen = objects
        .iter()
        .enumerate()
        .filter(|(index, object)| !is_folder(*index) && object.location != prefix)
        .filter_map(|(_, object)| {
            let key = object.location.as_ref();
            let is_named = pattern.as_ref().is_some_and(|pattern| pattern.matches_with(key, GLOB));
            let in_named_folder = |pattern: &glob::Pattern| {
                key.match_indices('/').any(|(end, _)| pattern.matches_with(&key[..end], GLOB))
            };
            let is_hidden = key.split('/').skip(fixed).any(is_passed_over);
            let is_empty_folder = object.size == 0 && !crate::files::is_named_as_table(key);
            (!is_hidden
                && !is_empty_folder
                && (is_named || pattern.as_ref().is_none_or(in_named_folder)))
            .then(|| listed(object.clone(), is_named))
        });
    let chosen: Vec<_> = chosen.collect();
    if chosen.is_empty() {
        Err(Error::input(address, "no such object or prefix; check the location"))
    } else {
        Ok(chosen)
    }
}
