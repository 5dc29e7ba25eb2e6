//! The user's terminal, lent to an agent and put back as it was.

use std::io::{self, IsTerminal};

use rustix::termios::{self, OptionalActions, Termios};

use crate::ui;

/// What is on the screen scrolls into the history, so that the agent's own can be drawn.
fn clear(rows: u16) -> String {
    format!("{}\x1b[H", "\n".repeat(rows.into()))
}

/// Ends whatever the agent may have switched on, and has not switched off.
const RESET: &str = concat!(
    "\x18",                                                    // a sequence that was cut short
    "\x1b[?2026l",                                             // held-back drawing
    "\x1b[<99u\x1b[>4m", // keyboard protocols, on the alternate screen
    "\x1b7\x1b[?1049l",  // the alternate screen; leaving it restores the saved cursor
    "\x1b[<99u",         // keyboard protocols, on the main screen
    "\x1b7\x1b[r\x1b8",  // the scroll region, whose reset moves the cursor
    "\x1b[?1;9;1000;1002;1003;1004;1005;1006;1015;2004;2031l", // cursor keys, mouse, focus, paste
    "\x1b>\x1b(B\x0f\x1b[4l", // the keypad, line drawing, inserting
    "\x1b[m\x1b[0 q\x1b[?7;25h", // colours, the cursor's shape; wrapping and the cursor come back
    "\x1b[23;2t",        // the title
    "\r\n\x1b[J",
);

pub struct Screen {
    /// `None` where the keys come from a pipe.
    modes: Option<Termios>,
}

/// Rows and columns.
pub fn size() -> Option<(u16, u16)> {
    let size = termios::tcgetwinsize(io::stdout()).ok()?;
    (size.ws_row > 0 && size.ws_col > 0).then_some((size.ws_row, size.ws_col))
}

impl Screen {
    /// `title` names the window, since the agent's screen has no room for a word of ours.
    pub fn take(title: &str) -> io::Result<Self> {
        let screen = Self { modes: termios::tcgetattr(io::stdin()).ok() };
        if let Some(mut raw) = screen.modes.clone() {
            raw.make_raw();
            termios::tcsetattr(io::stdin(), OptionalActions::Drain, &raw)?;
        }
        if let Some((rows, _)) = size() {
            let title = format!("\x1b[22;2t\x1b]2;{}\x07", ui::text::clean(title));
            ui::print_raw((title + &clear(rows)).as_bytes())?;
        }
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if io::stdout().is_terminal() {
            _ = ui::print_raw(RESET.as_bytes());
        }
        if let Some(modes) = &self.modes {
            _ = termios::tcsetattr(io::stdin(), OptionalActions::Drain, modes);
        }
    }
}
