//! Lists of real paths, each of which stands for itself and all that lies beneath it.

use std::path::{Path, PathBuf};

use crate::os::names;

pub(super) fn is_within(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| holds(place, path))
}

/// The innermost place that holds `path` decides. A place that is in both lists is protected.
pub fn is_writable(path: &Path, writable: &[PathBuf], protected: &[PathBuf]) -> bool {
    innermost_length(path, writable) > innermost_restriction(path, protected)
}

/// The length of the longest of `places` that holds `path`.
pub(super) fn innermost_length(path: &Path, places: &[PathBuf]) -> Option<usize> {
    let holders = places.iter().filter(|place| holds(place, path));
    holders.map(|place| place.as_os_str().len()).max()
}

/// Like [`innermost_length`], for places that restrict: on macOS, they hold a path in any spelling.
pub(super) fn innermost_restriction(path: &Path, places: &[PathBuf]) -> Option<usize> {
    if !names::ARE_FOLDED {
        return innermost_length(path, places);
    }
    let holders = places.iter().filter(|place| names::starts_with_folded(path, place));
    holders.map(|place| place.as_os_str().len()).max()
}

/// Like [`is_within`], for places that restrict.
pub(super) fn is_restricted(path: &Path, places: &[PathBuf]) -> bool {
    innermost_restriction(path, places).is_some()
}

/// A search asks this for each file and each place, so bytes are compared first, which is far quicker than components.
pub(super) fn holds(place: &Path, path: &Path) -> bool {
    let prefix = place.as_os_str().as_encoded_bytes();
    path.as_os_str().as_encoded_bytes().starts_with(prefix) && path.starts_with(place)
}
