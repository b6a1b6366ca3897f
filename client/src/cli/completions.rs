use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

/// Print the script that lets a shell complete Waybook's commands
#[derive(Args)]
#[command(after_help = "\
Examples:
  echo 'eval \"$(waybook completions bash)\"' >> ~/.bashrc
  echo 'source <(waybook completions zsh)' >> ~/.zshrc
  waybook completions fish > ~/.config/fish/completions/waybook.fish
  waybook completions powershell >> $PROFILE")]
pub(super) struct Completions {
    /// Which shell [default: the one that SHELL names]
    shell: Option<Shell>,
}

impl Completions {
    pub(super) fn run(self, _: &super::Context) -> Result<()> {
        let shell = self.shell.or_else(Shell::from_env).unwrap_or(Shell::Bash);
        // Collected first, since the generator panics if a write fails.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut super::Cli::command(), "waybook", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
