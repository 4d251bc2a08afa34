//! Remembers the queries that a solver has proved, as empty files that are named by their hash.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::claim::Claim;

pub struct Receipt(PathBuf);

impl Receipt {
    /// Another release may spell a query in another way, and another solver may be less trusted.
    pub fn of<'a>(folder: &Path, solver: &Path, claims: impl Iterator<Item = &'a Claim>) -> Receipt {
        let queries: Vec<_> = claims.map(|claim| (&claim.formula, claim.given, claim.fails)).collect();
        let key = (env!("CARGO_PKG_VERSION"), solver.to_string_lossy(), queries);
        let hash = Sha256::digest(postcard::to_vec(&key).expect("it is all numbers and text"));
        Receipt(folder.join("proofs").join(hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>()))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// A cache that cannot be written only costs time.
    pub fn keep(&self) {
        let _ = self.0.parent().map(fs::create_dir_all);
        let _ = fs::write(&self.0, "");
    }
}
