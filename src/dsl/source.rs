//! A `.rules` file, and the target that it belongs to.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct SourceFile {
    /// The path that messages show.
    pub path: String,
    /// The target to which the file's items belong; without one they are shared.
    pub target: Option<String>,
    /// Whether it is a built-in file or stands for one, so that the names of its rules start with its own.
    pub is_library: bool,
    pub text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        SourceFile { path: path.into(), target: None, is_library: true, text: text.into() }
    }

    /// The `.rules` files in a folder, and those of each target in the folder of its name.
    pub fn read_folder(folder: &Path) -> std::io::Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.is_dir() {
                let target = path.file_name().map(|name| name.display().to_string());
                files.extend(Self::read_folder(&path)?.into_iter().map(|file| Self { target: target.clone(), ..file }));
            } else if path.extension().is_some_and(|extension| extension == "rules") {
                files.push(SourceFile::new(path.display().to_string(), std::fs::read_to_string(&path)?));
            }
        }
        files.sort_by(|left, right| (&left.target, &left.path).cmp(&(&right.target, &right.path)));
        Ok(files)
    }

    /// What the names of the file's rules start with.
    pub(super) fn prefix(&self) -> String {
        let stem = Path::new(&self.path).file_stem().unwrap_or_default().display();
        match &self.target {
            _ if !self.is_library => String::new(),
            Some(target) => format!("{target}.{stem}."),
            None => format!("{stem}."),
        }
    }
}
