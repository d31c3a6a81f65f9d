//! Lists of real paths, each of which stands for itself and all that lies beneath it.

use std::path::{Path, PathBuf};

pub(super) fn is_within(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| holds(place, path))
}

/// The length of the longest of `places` that holds `path`.
pub(super) fn innermost_length(path: &Path, places: &[PathBuf]) -> Option<usize> {
    let holders = places.iter().filter(|place| holds(place, path));
    holders.map(|place| place.as_os_str().len()).max()
}

/// A search asks this for each file and each place, so bytes are compared first, which is far quicker than components.
pub(super) fn holds(place: &Path, path: &Path) -> bool {
    let prefix = place.as_os_str().as_encoded_bytes();
    path.as_os_str().as_encoded_bytes().starts_with(prefix) && path.starts_with(place)
}
