use std::fmt;
use std::str::FromStr;

/// The key that, with Ctrl, leaves an agent's terminal.
#[derive(Debug, Clone, Copy)]
pub struct DetachKey(u8);

impl DetachKey {
    /// What was typed before the key, if it was pressed. Agents switch on keyboard protocols
    /// (kitty's, and xterm's modifyOtherKeys) in which it arrives as a sequence.
    pub fn before(self, keys: &[u8]) -> Option<&[u8]> {
        let code = self.0;
        let spellings = [
            vec![code & 0x1f],
            format!("\x1b[{code};5u").into_bytes(),
            format!("\x1b[{code};5:1u").into_bytes(),
            format!("\x1b[{code};133u").into_bytes(), // with Num Lock
            format!("\x1b[27;5;{code}~").into_bytes(),
        ];
        let position = |key: &Vec<u8>| keys.windows(key.len()).position(|window| window == key);
        keys.get(..spellings.iter().filter_map(position).min()?)
    }
}

impl FromStr for DetachKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_bytes() {
            [b'h' | b'i' | b'j' | b'm'] => Err("with Ctrl, that is Backspace, Tab or Enter"),
            [key @ (b'a'..=b'z' | b']' | b'\\' | b'^' | b'_')] => Ok(Self(*key)),
            _ => Err(r"give one letter, or one of ] \ ^ _"),
        }
    }
}

impl fmt::Display for DetachKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Ctrl-{}", char::from(self.0.to_ascii_uppercase()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_found_in_every_protocol() {
        let key: DetachKey = "]".parse().unwrap();
        for keys in ["ab\x1dcd", "ab\x1b[93;5u", "ab\x1b[27;5;93~\x1d"] {
            assert_eq!(key.before(keys.as_bytes()), Some(&b"ab"[..]));
        }
        assert_eq!(key.before(b"]\x1b[93u\x1b[A"), None);
    }
}
