//! Whether the session's claim on a file still holds.

use std::path::Path;

use unclobber_base::{Digest, file, text};
use unclobber_journal::{Ownership, Property};
use unclobber_rules::lines::{Multiset, words};

use super::Situation;

const MAX_COMPARED_BYTES: u64 = 4 << 20;

impl Situation {
    pub(crate) fn ownership(
        &self,
        path: &Path,
        size: u64,
        content: &dyn Fn() -> Option<Digest>,
    ) -> Option<Ownership> {
        let (ownership, claimed) = *self.property().files.get(path)?;
        let is_as_left = |present| {
            present == claimed
                || (size <= MAX_COMPARED_BYTES && self.is_only_formatted(path, claimed, present))
        };
        (claimed == Property::size_mark(size) || content().is_some_and(is_as_left))
            .then_some(ownership)
    }

    /// A formatter in another hook finishes after the claim is made. It adds no word, so the file
    /// still holds nothing of anyone else's.
    fn is_only_formatted(&self, path: &Path, claimed: Digest, present: Digest) -> bool {
        let copies = self.archive().copies;
        let copy =
            |digest| copies.get(digest).ok().flatten().filter(|bytes| !text::is_binary(bytes));
        let on_disk = || file::read(path).ok().filter(|bytes| Digest::of(bytes) == present);
        let Some((claimed, present)) = copy(claimed).zip(copy(present).or_else(on_disk)) else {
            return false;
        };
        let (claimed, present) = (text::decode(&claimed), text::decode(&present));
        let mut known: Multiset = words(&claimed).collect();
        words(&present).all(|word| known.take(word))
            && words(&present).count() * 10 >= words(&claimed).count() * 9
    }
}
