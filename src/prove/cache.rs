//! Remembers the queries that a solver has proved, as empty files that are named by their hash.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub struct Receipt(PathBuf);

impl Receipt {
    pub fn of(folder: &Path, parts: impl Iterator<Item = String>) -> Receipt {
        let hash = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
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
