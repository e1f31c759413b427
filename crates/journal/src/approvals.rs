//! What the user has approved and released with `unclobber order`. It is kept here and not in the
//! order's file, which an agent or a sync program may write.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use unclobber_base::{Digest, file};
use unclobber_model::Consent;

use crate::audit::Entry;
use crate::{AtPath, Result, Store, StoreError, disk};

const FORMAT: u32 = 1;

/// One approval is good for one run of one content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub content: Digest,
    pub is_released: bool,
    pub is_spent: bool,
}

/// By the order's id.
pub type Approvals = BTreeMap<String, Approval>;

#[derive(Serialize, Deserialize)]
struct ApprovalsFile {
    v: u32,
    orders: Approvals,
}

impl Store {
    fn approvals_path(&self) -> PathBuf {
        self.dir.join("approvals.json")
    }

    pub fn approvals(&self) -> Result<Approvals> {
        let path = self.approvals_path();
        let Some(bytes) = disk::read(&path)? else { return Ok(Approvals::new()) };
        let file = serde_json::from_slice::<ApprovalsFile>(&bytes).ok();
        Ok(file.filter(|file| file.v == FORMAT).ok_or(StoreError::Damaged(path))?.orders)
    }

    /// The change is on the disk when this returns: a spent approval must not come back.
    pub fn update_approvals<T>(&self, change: impl FnOnce(&mut Approvals) -> T) -> Result<T> {
        let _only_writer = disk::open_locked(&self.dir.join("locks/approvals"))?;
        let (path, before) = (self.approvals_path(), self.approvals()?);
        let mut orders = before.clone();
        let result = change(&mut orders);
        if orders != before {
            let json = serde_json::to_vec(&ApprovalsFile { v: FORMAT, orders }).at(&path)?;
            file::replace(&path, &json).at(&path)?;
            std::fs::File::open(&self.dir).and_then(|folder| folder.sync_all()).at(&self.dir)?;
        }
        Ok(result)
    }

    /// Records the user's consent to an order's content, and logs it as `entry`. Only call this
    /// with proof that it was the user.
    pub fn consent(&self, consent: Consent, id: &str, content: Digest, entry: Entry) -> Result<()> {
        let reason = format!("order {id} is {}", consent.participle());
        self.log(&Entry { rule: "order".into(), reason, ..entry })?;
        self.update_approvals(|orders| {
            let standing = orders.get_mut(id).filter(|it| it.content == content && !it.is_spent);
            match (consent, standing) {
                (Consent::Approve, None) => {
                    let approval = Approval { content, is_released: false, is_spent: false };
                    orders.insert(id.to_owned(), approval);
                }
                (Consent::Release, Some(approval)) => approval.is_released = true,
                (Consent::Approve, Some(_)) | (Consent::Release, None) => {}
            }
        })
    }
}
