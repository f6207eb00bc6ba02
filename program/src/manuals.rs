//! Man pages and shell completions, made from the command line's own definition.

use std::fs;
use std::io;
use std::path::PathBuf;

use clap_complete::Shell;

/// Write man pages and shell completions, for packaging.
#[derive(clap::Args)]
pub struct Manuals {
    folder: PathBuf,
}

impl Manuals {
    pub fn write<C: clap::CommandFactory>(&self) -> io::Result<()> {
        let subfolder = |name: String| {
            let path = self.folder.join(name);
            fs::create_dir_all(&path).map(|()| path)
        };
        clap_mangen::generate_to(C::command(), subfolder("man1".into())?)?;
        let program = C::command().get_name().to_owned();
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
            let folder = subfolder(format!("completions/{shell}"))?;
            clap_complete::generate_to(shell, &mut C::command(), &program, folder)?;
        }
        Ok(())
    }
}
